// Installs the package in each way that the docs give, outside the checkout, and uses it as a stranger would.
// It needs the npm registry, so it is no part of `npm test`. The git URL gives the last commit.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { cleanEnvironment, ROOT } from '../support/cli.js';
import { faultsOfTarball } from './tarball.js';

const GIT_URL = `git+${pathToFileURL(ROOT).href.replace(/\/$/, '')}`;
const { version, dependencies, devDependencies, bundleDependencies } = JSON.parse(
  readFileSync(join(ROOT, 'package.json'), 'utf8'),
);
const scratch = mkdtempSync(join(tmpdir(), 'workboard-install-'));

// Neither the checkout's programs nor the settings of the npm that started this may help.
const env = {
  ...Object.fromEntries(Object.entries(cleanEnvironment()).filter(([name]) => !name.startsWith('npm_'))),
  PATH: process.env
    .PATH!.split(delimiter)
    .filter((path) => !path.includes('node_modules'))
    .join(delimiter),
  XDG_STATE_HOME: join(scratch, 'state'),
  // It is empty at first, as a stranger's is, and takes what npx installs.
  npm_config_cache: join(scratch, 'cache'),
  npm_config_prefer_offline: 'true',
  npm_config_audit: 'false',
};
const shellIn = (cwd: string) => execa({ cwd, env, extendEnv: false, timeout: 900_000, stdin: 'ignore' });

function newFolder(name: string) {
  mkdirSync(join(scratch, name));
  return join(scratch, name);
}

async function pack(folder: string, source: string) {
  const { stdout } = await shellIn(folder)`npm pack --silent ${source}`;
  // The docs put this output on a command line.
  assert.equal(stdout, `workboard-${version}.tgz`);
  const tarball = join(folder, stdout);
  assert.deepEqual(await faultsOfTarball(tarball, join(ROOT, 'src')), []);
  return tarball;
}

/** The main job. `workboard` is all that comes before its arguments. */
async function landList(folder: string, workboard: string[]) {
  const $ = shellIn(folder);
  writeFileSync(join(folder, 'list.txt'), 'one\ntwo\nthree\n');
  await $`git init -b main`;
  await $`git config user.name test`;
  await $`git config user.email test@example.com`;
  await $`git add list.txt`;
  await $`git commit -m First`;
  const flags = ['-j', '2', '--land', 'landed', '--check', 'test ! -e broken'];
  const command = 'workboard cost --usd 0.01 && echo done > "$1.txt"';
  const { stdout } = await $`${workboard} run list.txt ${flags} -- sh -c ${command} sh {title}`;
  assert.match(stdout, /^result: 3\/3 done, 3 landed on landed/m);
  const files = await $({ lines: true })`git ls-tree --name-only landed`;
  assert.deepEqual(files.stdout, ['list.txt', 'one.txt', 'three.txt', 'two.txt']);
}

async function runAdapter(folder: string, workboard: string) {
  const $ = shellIn(folder);
  writeFileSync(join(folder, 'adapter.ts'), readFileSync(new URL('adapter.ts', import.meta.url)));
  const strictly = ['--strict', '--exactOptionalPropertyTypes', '--skipLibCheck', 'false'];
  await $`node_modules/.bin/tsc adapter.ts ${strictly} --module nodenext --lib es2023 --types node`;

  const serve = $({ reject: false })`${workboard} serve --port 0`;
  try {
    await Promise.race([serve, once(serve.stdout, 'data')]);
    if (serve.exitCode !== null) assert.fail(`serve ended:\n${(await serve).stderr}`);
    await $`${workboard} user add adapter --role convener --all-boards --out adapter.json`;
    assert.equal((await $`node adapter.js adapter.json adapted`).stdout, '2/2 done');
  } finally {
    serve.kill();
    await serve;
  }
}

async function installLocally(name: string, source: string) {
  const folder = newFolder(name);
  writeFileSync(join(folder, 'package.json'), '{ "private": true, "type": "module" }\n');
  const tools = ['typescript', '@types/node'].map((tool) => `${tool}@${devDependencies[tool]}`);
  await shellIn(folder)`npm install ${source} ${tools}`;
  // The lock is what `npm audit` and `npm update` go by.
  const { packages } = JSON.parse(readFileSync(join(folder, 'package-lock.json'), 'utf8'));
  for (const name of Object.keys(dependencies).filter((one) => !bundleDependencies.includes(one)))
    assert(packages[`node_modules/${name}`], `${name} is not locked`);
  const workboard = join(folder, 'node_modules/.bin/workboard');
  await landList(folder, [workboard]);
  await runAdapter(folder, workboard);
}

/** All go to one prefix, so that each after the first replaces an installation, as an upgrade does. */
async function installGlobally(name: string, source: string) {
  const [prefix, folder] = [join(scratch, 'prefix'), newFolder(name)];
  const [$, workboard] = [shellIn(folder), join(prefix, 'bin/workboard')];
  const { stderr } = await $`npm install -g --prefix ${prefix} ${source}`;
  // npm only warns of a file that it could not unpack, and `ls` fails if a package is missing.
  assert.doesNotMatch(stderr, /TAR_ENTRY_ERROR/);
  await $`npm ls -g --all --prefix ${prefix}`;
  assert.equal((await $`${workboard} --version`).stdout, version);
  await landList(folder, [workboard]);
}

async function runWithNpx(name: string, source: string) {
  await landList(newFolder(name), ['npx', '--yes', source]);
}

let passed = 0;
async function check<T>(name: string, action: () => Promise<T>) {
  const result = await action();
  console.log(`ok ${++passed} ${name}`);
  return result;
}

try {
  console.log(`Node ${process.version}, npm ${(await shellIn(scratch)`npm --version`).stdout}`);
  await check('npm install -g GIT_URL', () => installGlobally('git-global', GIT_URL));
  await check('npm install GIT_URL', () => installLocally('git-local', GIT_URL));
  await check('npx GIT_URL', () => runWithNpx('git-npx', GIT_URL));
  const tarball = await check('npm pack', () => pack(newFolder('pack'), ROOT));
  await check('npm install -g TARBALL', () => installGlobally('global', tarball));
  await check('npm install TARBALL', () => installLocally('local', tarball));
  await check('npx file:TARBALL', () => runWithNpx('npx', `file:${tarball}`));
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
