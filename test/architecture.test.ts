import { globSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { transformSync } from 'esbuild';
import { expect, test } from 'vitest';
import { AGENTS } from '../src/agents/index.js';
import { ROOT } from './support/cli.js';

const getDirectory = (path) => path.split('/')[0];
const sources = globSync('**/*.ts', { cwd: join(ROOT, 'src') }).map((path) => {
  const text = readFileSync(join(ROOT, 'src', path), 'utf8');
  const specifiers = text.matchAll(/(?:from |import\()'(\.[^']+)\.js'/g);
  return { path, text, imports: Array.from(specifiers, ([, specifier]) => `${join(dirname(path), specifier)}.ts`) };
});
const findPaths = (predicate) => sources.filter(predicate).map(({ path }) => path);
const findImports = (predicate) =>
  sources.flatMap(({ path, imports }) =>
    imports.filter((target) => predicate(path, target)).map((target) => `${path} imports ${target}`),
  );

/** The table in docs/architecture.md defines each directory's layer, and the directory of that layer that it may import. */
const directories = new Map(
  readFileSync(join(ROOT, 'docs/architecture.md'), 'utf8')
    .matchAll(/^\| (\d) \| `(\w+)\/` \|[^|]*\|(?: `(\w+)\/`)? \|$/gm)
    .map(([, layer, name, sibling]) => [name, { layer: Number(layer), sibling }]),
);

test('a scan of cached results does not load the shell parser or the message classifier', () => {
  const loadedPaths = new Set(['cli/commands/scan.ts', 'scan/log-cache.ts']);
  for (const path of loadedPaths) {
    const { text } = sources.find((source) => source.path === path);
    for (const [, specifier] of text.matchAll(/^(?:import|export) (?!type )[^;]*? from '(\.[^']+)\.js'/gm))
      loadedPaths.add(`${join(dirname(path), specifier)}.ts`);
  }
  expect([...loadedPaths].filter((path) => /^analysis\/(shell|messages)\//.test(path))).toEqual([]);
});

test('a directory imports only from lower layers', () => {
  const isAllowed = (from, to) =>
    from === to ||
    from === 'index.ts' ||
    directories.get(from)?.sibling === to ||
    directories.get(to)?.layer < directories.get(from)?.layer;
  expect(findImports((path, target) => !isAllowed(getDirectory(path), getDirectory(target)))).toEqual([]);
});

test('there is no import cycle, except in the recursive shell reader', () => {
  const importsByPath = new Map(sources.map(({ path, imports }) => [path, imports]));
  const isInCycle = ({ path, imports }) => {
    const reachable = new Set(imports);
    for (const each of reachable) for (const target of importsByPath.get(each) ?? []) reachable.add(target);
    return reachable.has(path);
  };
  expect(findPaths(isInCycle).filter((path) => !path.startsWith('analysis/shell/syntax/read-'))).toEqual([]);
});

test("an agent's directory is imported only by the list of agents and by other adapters", () => {
  const isAdapter = (path) => AGENTS.some(({ name }) => path.startsWith(`agents/${name}/`));
  expect(findImports((path, target) => isAdapter(target) && !isAdapter(path) && path !== 'agents/index.ts')).toEqual(
    [],
  );
});

test("no agent's name appears in code outside agents/, except in help examples and word lists", () => {
  const namePattern = new RegExp(`(?<![a-z])(?:${AGENTS.map(({ name }) => name).join('|')})(?![a-z])`, 'i');
  const getCode = (text) =>
    transformSync(text.replaceAll(/\.example\([\s\S]*?['`],?\s*\)/g, '.example()'), {
      loader: 'ts',
      minifyWhitespace: true,
    }).code.replaceAll(/([a-z])([A-Z])/g, '$1 $2');
  const isExempt = (path) => path.startsWith('agents/') || /^analysis\/messages\/(?:lexicons|english)\//.test(path);
  expect(
    findPaths(({ path, text }) => !isExempt(path) && namePattern.test(text) && namePattern.test(getCode(text))),
  ).toEqual([]);
});

test('core/ and analysis/ read no clock, file or process', () => {
  const impurePattern = /Date\.now|new Date\(\)|performance\.now|from 'node:(?!path')/;
  expect(findPaths(({ path, text }) => /^(?:core|analysis)\//.test(path) && impurePattern.test(text))).toEqual([]);
});

test('only analysis/session/ writes session state', () => {
  const assignmentPattern = /[sS]ession(?:\.\w+)+ (?:\?\?|\|\||[-+])?= /;
  expect(
    findPaths(({ path, text }) => !/^(?:analysis\/session|agents)\//.test(path) && assignmentPattern.test(text)),
  ).toEqual([]);
});

test('only analysis/shell/ imports the Bash parser', () => {
  expect(findPaths(({ path, text }) => /from 'unbash/.test(text) && !path.startsWith('analysis/shell/'))).toEqual([]);
});

test('only one file signals other processes', () => {
  expect(findPaths(({ text }) => /process\.kill\((?!process\.pid)|\.pidfdSignal\(/.test(text))).toEqual([
    'process/stop.ts',
  ]);
});
