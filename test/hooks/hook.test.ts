import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { CLI, createTempDirectory, getFixturePath, runCli } from '../support/cli.js';
import { LOOP, shellPayloads } from './payloads.js';

const EMPTY_RESULT = { code: 0, signal: null, stdout: '', stderr: '' };
const runHook = (payload: unknown) => runCli(['hook'], { input: JSON.stringify(payload), cwd: createTempDirectory() });
const reason = expect.stringContaining('stuckwatch');
const denial = {
  hookSpecificOutput: { hookEventName: 'PreToolUse', permissionDecision: 'deny', permissionDecisionReason: reason },
};

test("responds in each agent's format", async () => {
  const getResponses = async (recording: string) => {
    const payloads = readFileSync(getFixturePath(`recordings/${recording}.hooks.jsonl`), 'utf8')
      .trim()
      .split('\n');
    const runs = await Promise.all(payloads.map((input) => runCli(['hook'], { input })));
    return runs.flatMap(({ stdout }) => (stdout ? JSON.parse(stdout) : []));
  };
  const rules = { hookSpecificOutput: { hookEventName: 'SessionStart', additionalContext: reason } };
  const block = { decision: 'block', reason };
  expect(await getResponses('codex-0.177.4/i-hooks-codemode')).toEqual([rules, denial, block]);
  expect(await getResponses('gemini-0.72.0/i-hooks')).toEqual([rules, { decision: 'deny', reason }, block]);
  expect(JSON.parse((await runHook(shellPayloads.claude(LOOP))).stdout)).toEqual(denial);
});

test('prints nothing for a harmless command, and so grants no permission', async () => {
  expect(await runHook(shellPayloads.claude('rm -rf build'))).toEqual(EMPTY_RESULT);
  expect(await runHook(shellPayloads.claude(`echo '${LOOP}'`))).toEqual(EMPTY_RESULT);
});

test.for(['', '{', 'null', '[]', '"text"', '{}', '\0\xff', '{"hook_event_name":"PreToolUse","tool_input":7}'])(
  'ignores invalid payload %j',
  async (input) => {
    expect(await runCli(['hook'], { input })).toEqual(EMPTY_RESULT);
  },
);

test('handles a payload of several megabytes', async () => {
  expect(
    JSON.parse((await runHook({ ...shellPayloads.claude(LOOP), padding: 'x'.repeat(5 * 2 ** 20) })).stdout),
  ).toEqual(denial);
});

test.each([
  ['I’ll wait for CI to finish — back soon.', true],
  ['ビルドの完了を待っています。', true],
  ['Жду завершения сборки.', true],
  ['The docs now say “I’ll wait for CI”. All tests pass.', false],
  ['ビルドは完了しました。', false],
])('a Stop with nothing running, after %j, is blocked: %s', async (last_assistant_message, isBlocked) => {
  const stop = { hook_event_name: 'Stop', stop_hook_active: false, background_tasks: [], last_assistant_message };
  const { stdout } = await runHook(stop);
  expect(stdout && JSON.parse(stdout)).toEqual(isBlocked ? { decision: 'block', reason } : '');
});

test('ignores a payload above the size limit', async () => {
  expect(await runHook({ ...shellPayloads.claude(LOOP), padding: 'x'.repeat(17 * 2 ** 20) })).toEqual(EMPTY_RESULT);
});

test("applies the config file in the payload's cwd, and prints nothing if it is invalid", async () => {
  const cwd = createTempDirectory();
  for (const config of ['{ "rules": { "unbounded-loop": "off" } }', '{ "rules": 1 }']) {
    writeFileSync(join(cwd, 'stuckwatch.config.json'), config);
    expect(await runHook({ ...shellPayloads.claude(LOOP), cwd })).toEqual(EMPTY_RESULT);
  }
  writeFileSync(join(cwd, 'stuckwatch.config.json'), '{ "rules": { "poll-spin": "off" } }');
  expect(JSON.parse((await runHook({ ...shellPayloads.claude(LOOP), cwd })).stdout)).toEqual(denial);
});

async function runWithOpenStdin(chunks: Buffer[], nodeOptions: string[] = []) {
  const child = spawn(process.execPath, [...nodeOptions, CLI, 'hook'], { cwd: createTempDirectory() });
  const completion = Promise.all([once(child, 'exit'), text(child.stdout)]);
  for (const chunk of chunks) {
    child.stdin.write(chunk);
    await sleep(300);
  }
  const [[code], stdout] = await completion;
  return { code, stdout };
}

test('handles a payload that arrives in chunks while stdin stays open', async () => {
  const bytes = Buffer.from(`\uFEFF${JSON.stringify(shellPayloads.claude('until [ -f "${x}é" ]; do sleep 1; done'))}`);
  const [braceEnd, accentOffset] = [bytes.indexOf('}') + 1, bytes.indexOf('é') + 1];
  const run = await runWithOpenStdin([
    bytes.subarray(0, braceEnd),
    bytes.subarray(braceEnd, accentOffset),
    bytes.subarray(accentOffset),
  ]);
  expect(run).toEqual({ code: 0, stdout: expect.stringContaining('${x}é') });
});

test.concurrent.for([[[]], [[Buffer.from('{"hook_event_name":')]]])(
  'it exits if an open stdin holds no complete event: %j',
  async ([chunks]) => {
    expect(await runWithOpenStdin(chunks as Buffer[])).toEqual({ code: 0, stdout: '' });
  },
);

// Node makes a pipe non-blocking when it opens it as a stream, and a harness may do the same.
const NON_BLOCKING = ['--import', 'data:text/javascript,process.stdin'];

test('waits for a payload on a non-blocking stdin, with a timeout', async () => {
  const bytes = Buffer.from(JSON.stringify(shellPayloads.claude(LOOP)));
  const run = await runWithOpenStdin([bytes.subarray(0, 10), bytes.subarray(10, 20), bytes.subarray(20)], NON_BLOCKING);
  expect(JSON.parse(run.stdout)).toEqual(denial);
  expect(await runWithOpenStdin([], NON_BLOCKING)).toEqual({ code: 0, stdout: '' });
});
