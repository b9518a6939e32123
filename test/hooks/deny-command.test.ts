import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { getFixturePath } from '../support/cli.js';
import { extractReplacement, getHookReason, LOOP, shellPayloads } from './payloads.js';

const SERVER = 'python3 -m http.server 8000';
const SELF_MATCH = 'while pgrep -f train.py; do sleep 5; done';
const PIPE_HOLDER = 'npm start & sleep 2; curl -s localhost:3000; kill $!';
const BACKGROUND = { run_in_background: true };

test.for([
  ['unbounded-loop', shellPayloads.claude(LOOP)],
  ['unbounded-loop', shellPayloads.claude(LOOP, BACKGROUND)],
  ['unbounded-loop', shellPayloads.claude(LOOP, { timeout: 60_000 })],
  ['unbounded-loop', shellPayloads.claude(`nohup sh -c '${LOOP}' >log 2>&1 &`)],
  ['unbounded-loop', shellPayloads.monitor(LOOP, { persistent: true })],
  ['unbounded-loop', shellPayloads.codex(LOOP)],
  ['unbounded-loop', shellPayloads.gemini(LOOP, { is_background: true })],
  ['unbounded-loop', shellPayloads.opencode(LOOP)],
  ['self-matching-wait', shellPayloads.claude(SELF_MATCH, BACKGROUND)],
  ['self-matching-wait', shellPayloads.codex(`timeout 600 bash -c '${SELF_MATCH}'`)],
  ['endless-command', shellPayloads.claude(SERVER)],
  ['endless-command', shellPayloads.claude('tail -f log')],
  ['endless-command', shellPayloads.codex('cd app && tail -f log')],
  ['endless-command', shellPayloads.gemini(SERVER)],
  ['endless-command', shellPayloads.opencode(SERVER)],
  ['interactive-prompt', shellPayloads.claude('vim notes.txt')],
  ['pipe-holder', shellPayloads.opencode(PIPE_HOLDER)],
  ['pipe-holder', shellPayloads.gemini(PIPE_HOLDER)],
] as const)('denies %s: %j', async ([rule, payload]) => {
  expect(await getHookReason(payload)).toContain(`- ${rule}: `);
});

test.for([
  shellPayloads.claude('npm test'),
  shellPayloads.claude(`echo '${LOOP}'`),
  shellPayloads.claude(`cat >wait.sh <<'EOF'\n${LOOP}\nEOF`),
  shellPayloads.claude(`git commit -m "Drop ${LOOP}"`),
  shellPayloads.claude(`timeout 60 bash -c '${LOOP}'`),
  shellPayloads.claude('until [ -f ready ]; do sleep 1'),
  shellPayloads.claude(SERVER, BACKGROUND),
  shellPayloads.claude('tail -f log', { timeout: 5000 }),
  shellPayloads.claude(PIPE_HOLDER),
  shellPayloads.monitor(LOOP, { timeout_ms: 60_000 }),
  shellPayloads.monitor('tail -f log', { persistent: true }),
  shellPayloads.codex('npm run dev'),
  shellPayloads.codex(SERVER),
  shellPayloads.codex(PIPE_HOLDER),
  shellPayloads.gemini(SERVER, { is_background: true }),
  shellPayloads.opencode(LOOP, { timeout: 5000 }),
  shellPayloads.opencode(`${SERVER} >log 2>&1 &`),
  { ...shellPayloads.claude(LOOP), tool_name: 'mcp__remote__run' },
  { ...shellPayloads.codex(LOOP), tool_name: 'apply_patch' },
  { ...shellPayloads.claude(LOOP), hook_event_name: 'PostToolUse' },
])('allows %j', async (payload) => {
  expect(await getHookReason(payload)).toBeUndefined();
});

test("suggests each agent's own background mechanism for a server", async () => {
  expect(await getHookReason(shellPayloads.claude(SERVER))).toContain('run_in_background set to true');
  expect(await getHookReason(shellPayloads.gemini(SERVER))).toContain('is_background set to true');
  expect(extractReplacement(await getHookReason(shellPayloads.opencode(SERVER)))).toMatch(/http\.server.* 2>&1 &/);
});

test('a disabled rule denies nothing', async () => {
  expect(
    await getHookReason(shellPayloads.claude(LOOP), { STUCKWATCH_DISABLE: 'poll-spin,unbounded-loop' }),
  ).toBeUndefined();
});

test('a denial stays short, however long the command', async () => {
  const reason = await getHookReason(shellPayloads.claude(`${LOOP}; `.repeat(300)));
  expect(reason?.length).toBeLessThan(3000);
});

test.for(['claude', 'codex', 'opencode'] as const)('on %s, every suggested replacement is allowed', async (agent) => {
  const lines = readFileSync(getFixturePath('commands/development.jsonl'), 'utf8').trim().split('\n');
  let replacementCount = 0;
  for (const { command } of lines.map((line) => JSON.parse(line))) {
    const reason = await getHookReason(shellPayloads[agent](command));
    const replacement = extractReplacement(reason);
    if (reason?.includes('- unbounded-loop') && !/- (self-m|interactive)/.test(reason))
      expect(replacement, command).toBeDefined();
    if (replacement === undefined) continue;
    replacementCount++;
    expect(await getHookReason(shellPayloads[agent](replacement)), replacement).toBeUndefined();
    // Some versions of Claude Code refuse a command that starts with a sleep.
    if (!command.startsWith('sleep')) expect(replacement).not.toMatch(/^sleep/);
  }
  expect(replacementCount).toBeGreaterThan(20);
});
