import { spawnSync } from 'node:child_process';
import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { analyzeCommand } from '../../src/analysis/rules/check-command.js';
import { RULE_IDS } from '../../src/core/findings.js';
import type { SessionReport } from '../../src/core/report.js';
import { PROMPT_RULES } from '../../src/hooks/prompt-rules.js';
import { rankViolatedRules } from '../../src/hooks/violated-rules.js';
import { CLI, createTempDirectory, getFixturePath, runCli } from '../support/cli.js';
import { findFreePort } from '../support/ports.js';

const examples = PROMPT_RULES.flatMap((rule) => [...(rule.examples ?? []), ...(rule.jobAdvice?.shell?.examples ?? [])]);
const areToolsMissing = process.env.CI !== 'true' && spawnSync('sh', ['-c', 'command -v curl timeout']).status !== 0;

test.for(examples)('passes check: %s', (example) => {
  expect(analyzeCommand(example)).toEqual({ hazards: [] });
});

test('every rule that a model can break is prevented', () => {
  const prevented = new Set(PROMPT_RULES.flatMap((rule) => rule.preventedRuleIds));
  expect(RULE_IDS.filter((id) => !prevented.has(id))).toEqual(['needs-input', 'stalled']);
});

async function createProject(status: number) {
  const cwd = createTempDirectory();
  const writeScript = (name: string, text: string) => writeFileSync(join(cwd, name), text, { mode: 0o755 });
  writeScript('build', '#!/bin/sh\necho built\n');
  writeScript('gh', '#!/bin/sh\n[ "$*" = "run watch 7 --exit-status" ]\n');
  writeScript('build.done', '');
  writeScript(
    'server',
    `#!/usr/bin/env node\nrequire('http').createServer((_, r) => r.writeHead(${status}).end('ok')).listen(process.env.PORT, '127.0.0.1')`,
  );
  symlinkSync(CLI, join(cwd, 'stuckwatch'));
  const PORT = String(await findFreePort());
  const env = { ...process.env, PORT, RUN_ID: '7', NO_PROXY: 'localhost', PATH: cwd + delimiter + process.env.PATH };
  return (command: string) => spawnSync('sh', ['-c', command], { cwd, env, encoding: 'utf8' });
}

test.skipIf(areToolsMissing)('every example works', async () => {
  const run = await createProject(200);
  expect(examples.map(run).map(({ status, stdout }) => [status, stdout])).toEqual([
    [0, ''],
    [0, ''],
    [0, 'exit 0\n'],
    [0, 'ok'],
    [0, expect.stringMatching(/ready\nok/)],
    [0, expect.stringContaining('build')],
    [0, expect.stringContaining('built')],
  ]);
});

test.skipIf(areToolsMissing)('the smoke test fails on an HTTP error', async () => {
  const run = await createProject(404);
  const smokeTests = examples.filter((example) => example.includes('./server'));
  expect(smokeTests.map((example) => run(example).status)).toEqual([22, 1]);
});

test('ranks violated rules by loss', () => {
  const findings = [
    { rule: 'interactive-prompt' },
    { rule: 'poll-spin', lost: { ms: 1000, costUsd: 5 } },
    { rule: 'hopeless-wait', lost: { ms: 9000 } },
  ];
  expect(rankViolatedRules([{ findings } as SessionReport]).map(({ preventedRuleIds }) => preventedRuleIds[0])).toEqual(
    ['poll-spin', 'self-matching-wait', 'interactive-prompt'],
  );
});

test('prompt prints the rules, except disabled ones', async () => {
  expect((await runCli(['prompt'])).stdout).toContain('Nobody can answer');
  expect((await runCli(['prompt', '--disable', 'interactive-prompt'])).stdout).not.toContain('Nobody can answer');
});

test('prompt --from prints only the rules that the logs violated', async () => {
  const promptFrom = (name: string) => runCli(['prompt', '--from', getFixturePath(`recordings/${name}`)]);
  const { stdout } = await promptFrom('claude-2.1.123/stuck-watch.stream.jsonl');
  expect(stdout).toContain('Give every wait a deadline');
  expect(stdout).not.toContain('Test a server');
  expect(await promptFrom('claude-2.1.123/clean.stream.jsonl')).toMatchObject({
    code: 0,
    stdout: '',
    stderr: expect.stringContaining('no rule'),
  });
  expect(await promptFrom('absent.jsonl')).toMatchObject({ code: 2, stdout: '' });
  expect(await promptFrom('verdicts.tsv')).toMatchObject({ code: 2, stdout: '' });
});

test('prompt --from - reads stdin, and a log without --from is refused', async () => {
  const log = getFixturePath('recordings/claude-2.1.123/stuck-watch.stream.jsonl');
  const { stdout } = await runCli(['prompt', '--from', '-'], { input: readFileSync(log, 'utf8') });
  expect(stdout).toContain('Give every wait a deadline');
  expect(stdout).not.toContain('Test a server');
  expect(await runCli(['prompt', log])).toMatchObject({ code: 2, stdout: '' });
});
