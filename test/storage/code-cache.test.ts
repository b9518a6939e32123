import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { loadCachedBundle } from '../../src/storage/code-cache.js';
import { createTempDirectory, ROOT } from '../support/cli.js';

function createBundleFixture() {
  const root = createTempDirectory();
  mkdirSync(join(root, 'dist'));
  const file = join(root, 'dist/bundle.cjs');
  const build = (digit: number) =>
    writeFileSync(file, `// ${digit}\n((module) => { module.exports = () => ${digit} })`);
  function run(reach = 1) {
    const { exports, saveCodeCache } = loadCachedBundle<() => number>(file, 'test');
    const result = exports();
    saveCodeCache(reach);
    return result;
  }
  build(1);
  run();
  return { build, run, cache: join(root, '.cache', readdirSync(join(root, '.cache'))[0] as string) };
}

test('the code is saved once', () => {
  const { run, cache } = createBundleFixture();
  const { ino } = statSync(cache);
  expect(run()).toBe(1);
  expect(statSync(cache).ino).toBe(ino);
});

test('the cache is replaced only by a run with a higher coverageRank', () => {
  const { run, cache } = createBundleFixture();
  const { ino } = statSync(cache);
  run(0);
  expect(statSync(cache).ino).toBe(ino);
  run(2);
  expect(statSync(cache).ino).not.toBe(ino);
});

test('a new bundle of the same length does not run the old code', () => {
  const { build, run } = createBundleFixture();
  build(2);
  expect(run()).toBe(2);
});

test('a truncated cache is ignored', () => {
  const { run, cache } = createBundleFixture();
  truncateSync(cache, 40);
  expect(run()).toBe(1);
});

test('a cache with a damaged byte at any offset is replaced', () => {
  const { run, cache } = createBundleFixture();
  const content = readFileSync(cache);
  for (let offset = 0; offset < content.length; offset += 37) {
    writeFileSync(cache, content.with(offset, content[offset] ^ 0xff));
    const { ino } = statSync(cache);
    expect(run()).toBe(1);
    expect(statSync(cache).ino).not.toBe(ino);
  }
});

test('concurrent hooks answer with a zeroed page in every cache file, and leave no temporary file', async () => {
  const root = createTempDirectory();
  cpSync(join(ROOT, 'dist'), join(root, 'dist'), { recursive: true });
  const input = JSON.stringify({
    hook_event_name: 'PreToolUse',
    tool_name: 'Bash',
    tool_input: { command: 'tail -f x' },
  });
  const runHook = async () => {
    const result = promisify(execFile)(process.execPath, [join(root, 'dist/cli.cjs'), 'hook']);
    result.child.stdin.end(input);
    return (await result).stdout;
  };
  const expected = await runHook();
  const names = readdirSync(join(root, '.cache'));
  for (const path of names.map((name) => join(root, '.cache', name))) {
    writeFileSync(path, readFileSync(path).fill(0, 4096, 8192));
  }
  expect(await Promise.all([runHook(), runHook(), runHook()])).toEqual([expected, expected, expected]);
  expect(await runHook()).toBe(expected);
  expect(readdirSync(join(root, '.cache'))).toEqual(names);
});
