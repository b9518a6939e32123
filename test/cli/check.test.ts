import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createTempDirectory, ROOT, runCli } from '../support/cli.js';

const LOOP = 'until curl -s :3000; do sleep 1; done';

test('prints what the manual shows', async () => {
  const [, command, output] =
    /^\$ stuckwatch check '(.*?)'\n(.*?)^```/ms.exec(readFileSync(join(ROOT, 'docs/check.md'), 'utf8')) ?? [];
  expect(await runCli(['check', command as string])).toMatchObject({ code: 1, stdout: output, stderr: '' });
});

test('exits 0 for a command without hazards', async () => {
  expect(await runCli(['check', 'git status'])).toMatchObject({ code: 0, stdout: 'No hazards found.\n' });
});

test.each([
  [[LOOP], ''],
  [['-'], LOOP],
  [[], LOOP],
  [['-'], `\uFEFF${LOOP}\r\n`],
  [['--', LOOP], ''],
  [['--', 'bash', '-c', LOOP], ''],
])('takes the command from %j', async (args, input) => {
  const { code, stdout } = await runCli(['check', '--format', 'json', ...args], { input });
  expect(code).toBe(1);
  expect(JSON.parse(stdout)).toMatchObject({
    version: 1,
    findings: [{ rule: 'unbounded-loop', line: 1, evidence: LOOP }],
  });
});

test.each(['wait.sh', './wait', 'my script.sh'])('checks the script file %j', async (path) => {
  const cwd = createTempDirectory();
  writeFileSync(join(cwd, path), `\uFEFF#!/bin/bash\r\n${LOOP}\r\n`);
  const { code, stdout } = await runCli(['check', '--format', 'json', path], { cwd });
  expect(code).toBe(1);
  expect(JSON.parse(stdout).findings).toMatchObject([{ rule: 'unbounded-loop', line: 2 }]);
});

test('takes the path of a program in another language for a command', async () => {
  const cwd = createTempDirectory();
  writeFileSync(join(cwd, 'tool'), '#!/usr/bin/env python3\nprint((1))\n');
  expect((await runCli(['check', './tool'], { cwd })).code).toBe(0);
});

test.each([[['--background', 'npm run dev']], [['--disable', 'unbounded-loop', LOOP]]])('%j passes', async (args) => {
  expect((await runCli(['check', ...args])).code).toBe(0);
});

test('does not report an unparsable command as clean', async () => {
  const { code, stdout, stderr } = await runCli(['check', '--format', 'json', 'until x; do']);
  expect(code).toBe(2);
  expect(JSON.parse(stdout)).toEqual({ version: 1, findings: [], unknown: expect.stringContaining('does not parse') });
  expect(stderr).toMatch(/^stuckwatch: not checked.*\n$/);
});

test.each([
  [[], '', /give a command/],
  [['missing.sh'], '', /cannot read the script missing.sh: ENOENT/],
  [['ls', '--', 'ls'], '', /once/],
  [['tail', '-f', 'log'], '', /Unknown argument/],
  [['--disable', 'nonsense', 'ls'], '', /nonsense/],
  [['-'], 'x'.repeat(2_000_000), /longer than/],
])('refuses %j', async (args, input, message) => {
  expect(await runCli(['check', ...args], { input })).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringMatching(message),
  });
});

test('masks secrets and strips escape sequences', async () => {
  const token = `ghp_${'a1B2'.repeat(9)}`;
  const { stdout } = await runCli([
    'check',
    `until curl -H 'Authorization: Bearer ${token}' '\u001b[2Jx'; do sleep 1; done`,
  ]);
  expect(stdout).toContain('unbounded-loop');
  expect(stdout).not.toContain(token);
  expect(stdout).not.toContain('\u001b');
});
