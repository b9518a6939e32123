import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { renderReport } from '../../src/output/report/render.js';
import { scan } from '../../src/scan/scan.js';
import { generateSessionText } from '../../tools/bench/session-log.js';
import { CLI, createTempDirectory, getFixturePath, runCli, startCli } from '../support/cli.js';

const getLogPath = (name: string) => getFixturePath(`recordings/claude-2.1.123/${name}.stream.jsonl`);
const [CLEAN, STUCK] = [getLogPath('clean'), getLogPath('stuck-watch')];

test.each([
  ['a clean session', [CLEAN], 0],
  ['a shell warning alone', [getLogPath('wrapper-kill')], 0],
  ['a stuck session among others', [CLEAN, STUCK], 1],
  ['a stuck session that is filtered out', [CLEAN, STUCK, '--verdict', 'clean,open'], 0],
  ['a file that is no log, beside one that is', [CLEAN, getFixturePath('recordings/verdicts.tsv')], 2],
  ['nothing recognised', [getFixturePath('recordings/verdicts.tsv')], 2],
  ['nothing recognised, and filtered out', [getFixturePath('recordings/verdicts.tsv'), '--verdict', 'stuck'], 2],
  ['an unreadable path beside a stuck session', ['missing.jsonl', STUCK], 2],
  ['a path after --', ['--', STUCK], 1],
])('%s', async (_, args, status) => {
  const { code, stdout } = await runCli(['scan', '--format', 'json', ...args]);
  expect(code).toBe(status);
  expect(JSON.parse(stdout).version).toBe(1);
});

test.each([
  [['missing.jsonl'], /missing\.jsonl.*no such file/],
  [['007'], /007: Cannot read/],
  [[CLEAN, '--frmat', 'json'], /frmat/],
  [[CLEAN, '--format', 'pdf'], /pdf.*markdown/],
  [[CLEAN, '--since', 'lately'], /--since.*lately/],
  [[CLEAN, '--verdict', 'bad'], /--verdict.*bad.*stuck/],
  [[CLEAN, '--disable', 'nope'], /nope/],
  [[], /name a log/],
])('%j gets one clear line', async (args, message) => {
  const { code, stdout, stderr } = await runCli(['scan', ...args]);
  expect({ code, stdout }).toEqual({ code: 2, stdout: '' });
  expect(stderr).toMatch(/^stuckwatch: .*\n$/);
  expect(stderr).toMatch(message);
});

test.each([
  ['text', /^stuck .*until /s],
  ['markdown', /^#.*stuck/is],
  ['html', /^<!doctype html>.*stuck/is],
])('writes %s, without colour in a pipe', async (format, expectedPattern) => {
  const { code, stdout, stderr } = await runCli(['scan', '--format', format, STUCK]);
  expect({ code, stderr }).toEqual({ code: 1, stderr: '' });
  expect(stdout).toMatch(expectedPattern);
  expect(stdout).not.toContain('\u001b');
});

test.each(['-', '/dev/stdin'])('reads stdin as %s', async (path) => {
  const { stdout } = await runCli(['scan', path, '--format', 'json'], { input: readFileSync(STUCK) });
  expect(JSON.parse(stdout).sessions).toMatchObject([{ file: path, verdict: 'stuck' }]);
});

test('reads a pipe by its name', () => {
  const { status, stdout } = spawnSync('sh', ['-c', 'cat "$1" | "$0" scan /dev/fd/3 3<&0 </dev/null', CLI, STUCK]);
  expect(status).toBe(1);
  expect(String(stdout)).toMatch(/^stuck/);
});

test('the JSON of many sessions is the document that the library gives', async () => {
  const { stdout } = await runCli(['scan', '--format', 'json', getFixturePath('recordings')]);
  expect(stdout).toBe(await renderReport(await scan(getFixturePath('recordings')), 'json', { colour: false }));
});

test('a long scan prints nothing on stderr', async () => {
  const path = join(createTempDirectory(), 'long.jsonl');
  writeFileSync(path, generateSessionText(1, 11e6));
  expect(await runCli(['scan', path])).toMatchObject({ code: 0, stderr: '' });
});

test('exits silently on EPIPE', async () => {
  const { child, done } = startCli(['scan', '--format', 'json', getFixturePath('recordings')]);
  child.stdout.destroy();
  expect(await done).toMatchObject({ code: 1, stderr: '' });
});
