// What was recorded of each release, and what this one publishes.
import { readdirSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { ROOT } from '../support/cli.js';

export const RELEASES = resolve(ROOT, 'test/fixtures/releases');
export const read = (...path: string[]) => readFileSync(resolve(ROOT, ...path), 'utf8');
export const releases = () => readdirSync(RELEASES);
export const recordedFacts = (release: string, name: string) =>
  read(RELEASES, release, name).trim().split('\n');

/** Sentences for people, which a later release may word better, and what goes by the clock. */
const UNPROMISED = ['summary', 'not_ready', 'until'];

/** A reply, less the fields that a later release need not give in the same way. */
export function promised(reply: unknown, ...alsoLeftOut: string[]) {
  const leftOut = [...UNPROMISED, ...alsoLeftOut];
  return JSON.parse(JSON.stringify(reply, (name, value) => (leftOut.includes(name) ? undefined : value)));
}

export const SCHEMAS = JSON.parse(read('docs/protocol.schema.json')).$defs;
export const REPORTS: string[] = SCHEMAS['report.request'].properties.name.enum;
