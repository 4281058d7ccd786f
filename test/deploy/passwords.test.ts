import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

const unit = readFileSync('deploy/systemd/workboard-nats.service', 'utf8');
// systemd turns $$ into $.
const script = /^ExecStartPre=sh -c '(.*)'$/m.exec(unit)![1]!.replaceAll('$$', '$');
const env = { NATS_SERVICE_PASSWORD: 'p1', NATS_ROUTE_PASSWORD: 'p2' };

test.each(Object.keys(env))("a node's unit does not start with an empty %s", (name) => {
  expect(spawnSync('/bin/sh', ['-c', script], { env }).status).toBe(0);
  const { status, stderr } = spawnSync('/bin/sh', ['-c', script], { env: { ...env, [name]: '' } });
  expect(status).toBeGreaterThan(0);
  expect(String(stderr)).toContain(`${name}: set it in node.env`);
});
