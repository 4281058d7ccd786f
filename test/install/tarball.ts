// The tarball must hold the compiled sources and nothing else, and declare just the packages that they import.
import { readdirSync, readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { dirname, join } from 'node:path';
import { execa } from 'execa';

const ALWAYS = [
  'CHANGELOG.md',
  'LICENSE',
  'README.md',
  'docs/protocol.schema.json',
  'nats.conf',
  'package.json',
];
/** .ci/setup.mjs says why. */
const BUNDLED = 'node_modules/stemmer/';
const IMPORT = /^(?:import|export|\}).*?from ['"](.+?)['"]|^import ['"](.+?)['"]|import\(['"](.+?)['"]\)/gm;

function packagesImportedBy(file: string) {
  return [...readFileSync(file, 'utf8').matchAll(IMPORT)]
    .map((match) => (match[1] ?? match[2] ?? match[3])!)
    .filter((name) => !name.startsWith('.') && !isBuiltin(name))
    .map((name) => /^(@[^/]+\/)?[^/]+/.exec(name)![0]);
}

const lacking = (wanted: string[], found: string[]) =>
  [...new Set(wanted)].filter((name) => !found.includes(name));

export async function faultsOfTarball(tarball: string, sources: string) {
  const { stdout } = await execa({ lines: true })`tar -xvzf ${tarball} -C ${dirname(tarball)}`;
  const root = join(dirname(tarball), 'package');
  const packed = stdout
    .map((path) => path.replace(/^package\//, ''))
    .filter((path) => !path.startsWith(BUNDLED));
  const compiled = (readdirSync(sources, { recursive: true }) as string[])
    .filter((path) => path.endsWith('.ts'))
    .flatMap((path) => ['js', 'd.ts'].map((ending) => `dist/${path.replace(/ts$/, ending)}`));
  const wanted = [...ALWAYS, ...compiled, 'dist/protocol/outlines.json'];
  const packages = packed
    .filter((path) => path.endsWith('.js'))
    .flatMap((path) => packagesImportedBy(join(root, path)));
  const dependencies = Object.keys(JSON.parse(readFileSync(join(root, 'package.json'), 'utf8')).dependencies);
  return [
    ...lacking(wanted, packed).map((path) => `${path} is missing from "files"`),
    ...lacking(packed, wanted).map((path) => `${path} is needless`),
    ...lacking(packages, dependencies).map((name) => `${name} is missing from "dependencies"`),
    ...lacking(dependencies, packages).map((name) => `${name} is not imported, so it is no dependency`),
  ];
}
