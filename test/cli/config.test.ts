import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { afterEach, expect, test, vi } from 'vitest';
import * as z from 'zod/mini';
import { resolveConfig, restrictRunSettings, restrictWatchSettings } from '../../src/cli/config.js';
import { configSchema } from '../../src/storage/config-schema.js';
import { CONFIG_FILE, loadConfig } from '../../src/storage/find-config.js';
import { createTempDirectory, getFixturePath, ROOT, runCli } from '../support/cli.js';

const ABANDONED_RUN = ['--', 'cat', getFixturePath('case-studies/false-success.jsonl')];
const JSON_SCHEMA = { title: 'stuckwatch config', ...z.toJSONSchema(configSchema, { io: 'input', target: 'draft-7' }) };

afterEach(() => vi.restoreAllMocks());

function createProject(config) {
  const cwd = createTempDirectory();
  const isRaw = typeof config === 'string' || Buffer.isBuffer(config);
  writeFileSync(join(cwd, CONFIG_FILE), isRaw ? config : JSON.stringify(config));
  return cwd;
}

test('docs/config.schema.json is the schema; `npx vitest run test/cli/config -u` rewrites it', async () => {
  await expect(`${JSON.stringify(JSON_SCHEMA, null, 2)}\n`).toMatchFileSnapshot(join(ROOT, 'docs/config.schema.json'));
});

test.each([
  [{ maxWait: '1h30m', onStuck: 'restart', maxRepeats: 5, rules: { 'poll-spin': 'off' } }, undefined],
  [{ maxWait: 30 }, /maxWait must be a duration/],
  [{ waitForQuota: '30' }, /waitForQuota must be a duration/],
  [{ onStuck: 'explode' }, /onStuck must be one of report, kill/],
  [{ maxRepeats: 0 }, /maxRepeats must be an integer >= 1/],
  [{ maxCost: -1 }, /maxCost must be a number > 0/],
  [{ rules: { 'pol-spin': 'off' } }, /unknown rule id.*pol-spin/],
  [[], /must be a JSON object/],
  ...['webhook', 'report', 'events', 'metricsFile', 'metrics', 'command', 'env', 'mcp'].map((name) => [
    { [name]: 'x' },
    new RegExp(`unknown setting "${name}"`),
  ]),
])('the loader and the JSON Schema agree on %j', async (config, expectedError) => {
  const loading = loadConfig(undefined, createProject(config));
  await (expectedError ? expect(loading).rejects.toThrow(expectedError) : loading);
  expect(new Ajv().validate(JSON_SCHEMA, config)).toBe(expectedError === undefined);
});

test.each(['utf8', 'utf16le'])('reads %s with a byte-order mark', async (encoding) => {
  const cwd = createProject(Buffer.from('\ufeff{ "maxWait": "5m" }\r\n', encoding));
  expect((await loadConfig(undefined, cwd)).settings).toEqual({ maxWait: '5m' });
});

test.each([
  [{ keep: ['(a+)+$'] }, {}, 'keep', restrictRunSettings],
  [{ maxRestarts: 1000 }, {}, 'maxRestarts over 10', restrictRunSettings],
  [{ kill: true }, {}, 'kill', restrictWatchSettings],
  [{ maxWork: '1s' }, { kill: true }, 'maxWork below the default', restrictWatchSettings],
  [{ maxRepeats: 1 }, { kill: true }, 'maxRepeats below the default', restrictWatchSettings],
  [{ grace: '0' }, { kill: true }, 'grace', restrictWatchSettings],
])('%j with the flags %j is accepted only from a named file', async (config, flags, expectedName, restriction) => {
  const cwd = createProject(config);
  vi.spyOn(process, 'cwd').mockReturnValue(cwd);
  await expect(resolveConfig(flags, restriction)).rejects.toThrow(`${expectedName} needs a trusted file`);
  expect(await resolveConfig({ ...flags, config: join(cwd, CONFIG_FILE) }, restriction)).toMatchObject(config);
});

test.each([
  [{ maxWait: '1s' }, {}, { maxWait: '1s' }],
  [{ maxWait: '3h' }, { kill: true }, { maxWait: '3h' }],
  [{ maxWait: '1s' }, { kill: true, maxWait: '5m' }, {}],
  [{ kill: true }, { kill: false }, {}],
])('watch with the discovered file %j and the flags %j', async (config, flags, expected) => {
  vi.spyOn(process, 'cwd').mockReturnValue(createProject(config));
  expect(await resolveConfig(flags, restrictWatchSettings)).toEqual({ ...expected, disable: [] });
});

test('a discovered FIFO is refused without being read', async () => {
  const cwd = createTempDirectory();
  execFileSync('mkfifo', [join(cwd, CONFIG_FILE)]);
  await expect(loadConfig(undefined, cwd)).rejects.toThrow('must be a regular file');
});

test('the error for a symlink to another file does not quote its content', async () => {
  const cwd = createTempDirectory();
  writeFileSync(join(cwd, 'password'), 'hunter2');
  symlinkSync('password', join(cwd, CONFIG_FILE));
  await expect(loadConfig(undefined, cwd)).rejects.toThrow(/json: not valid JSON$/);
});

test("another user's file in a world-writable parent directory is ignored", async () => {
  const parent = createProject({ timeout: '1s' });
  const cwd = join(parent, 'project');
  mkdirSync(cwd);
  chmodSync(parent, 0o1777);
  expect((await loadConfig(undefined, cwd)).settings).toEqual({ timeout: '1s' });
  vi.spyOn(process, 'getuid').mockReturnValue(process.getuid() + 1);
  expect((await loadConfig(undefined, cwd)).settings).toEqual({});
});

test.concurrent.for([
  [{ onStuck: 'abort' }, ABANDONED_RUN, 75],
  [{ onStuck: 'abort' }, ['--on-stuck', 'report', ...ABANDONED_RUN], 0],
  [{ onStuck: 'restart', waitForQuota: '1h' }, ['--abort-on-stuck-watch', ...ABANDONED_RUN], 75],
  [{ timeout: '200ms' }, ['--', 'sleep', '60'], 124],
  [{ timeout: '1ms' }, ['--timeout', '1h', '--', 'sleep', '0.3'], 0],
  [{ report: 'out.json' }, ['--', 'true'], 125],
])('run with %j', async ([config, args, expectedCode], { expect }) => {
  expect((await runCli(['run', ...args], { cwd: createProject(config) })).code).toBe(expectedCode);
});

test('run warns if a discovered file disables a rule that decides a verdict', async () => {
  const cwd = createProject({ rules: { 'abandoned-wait': 'off', 'poll-spin': 'off' } });
  expect((await runCli(['run', '--', 'true'], { cwd })).stderr).toMatch(/json disables abandoned-wait, which/);
  expect((await runCli(['run', '--config', CONFIG_FILE, '--', 'true'], { cwd })).stderr).toBe('');
});
