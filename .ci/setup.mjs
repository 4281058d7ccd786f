// Installs and builds whatever a fresh clone lacks, so that each npm script works alone.
// Plain JavaScript, because it runs before the compiler is there.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { fileURLToPath } from 'node:url';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

const modified = (path) => (existsSync(path) ? statSync(path).mtimeMs : 0);
// Standard output belongs to the script that runs next.
const run = (command, args) => execFileSync(command, args, { stdio: ['ignore', 2, 2] });

const insideInstall = process.env.npm_lifecycle_event === 'prepare';

// npm builds a git URL in a temporary clone, with a second install that inherits --global. That one puts a link
// to the clone in place of the folder that the first is about to fill, so the folder is put back here.
// The first must not be unpacking dependencies there meanwhile. It waits only for a package that bundles some,
// which is the one reason why package.json bundles `stemmer`.
function undoGlobalLink() {
  const link = `${process.env.npm_config_global_prefix}/lib/node_modules/workboard`;
  if (!existsSync(link) || realpathSync(link) !== process.cwd()) return;
  unlinkSync(link);
  mkdirSync(link);
}

if (insideInstall && /_cacache.tmp.git-clone/.test(process.cwd())) undoGlobalLink();

const installed = existsSync('node_modules/typescript/package.json');
const outdated = modified('package-lock.json') > modified('node_modules/.package-lock.json');
if (!installed || (outdated && !insideInstall)) {
  console.error('Installing packages…');
  run('npm', [
    'ci',
    '--include=dev',
    '--ignore-scripts',
    '--global=false',
    '--location=project',
    '--no-audit',
    '--no-fund',
  ]);
}

const filesIn = (folder) =>
  existsSync(folder) ? readdirSync(folder, { recursive: true }).map((name) => `${folder}/${name}`) : [];

const fingerprint = (paths) =>
  createHash('sha256')
    .update(
      paths
        .toSorted()
        .map((path) => `${path} ${modified(path)}\n`)
        .join(''),
    )
    .digest('hex');

const inputs = fingerprint(['tsconfig.json', 'package-lock.json', ...filesIn('src')]);
// The output counts too, so that no file that another tool left there is run or packed.
const state = () => `${inputs} ${fingerprint(filesIn('dist'))}`;
const stamp = 'node_modules/.workboard-build';
if (!existsSync(stamp) || readFileSync(stamp, 'utf8') !== state()) {
  rmSync('dist', { recursive: true, force: true });
  run(process.execPath, ['node_modules/typescript/bin/tsc']);
  chmodSync('dist/cli/main.js', 0o755);
  writeFileSync(stamp, state());
}
