import { describe, expect, test } from 'vitest';
import {
  createAssistantRecord,
  createBackgroundCallRecords,
  createCallRecords,
  createToolUseRecord,
  FINISHED_MESSAGE,
  LOOP_COMMAND,
  WAITING_MESSAGE,
} from '../agents/claude/records.js';
import {
  addPrefix,
  createClaudeRun,
  createCommandStart,
  createThreadStart,
  formatTime,
  getVerdicts,
  joinLines,
  scanLog,
} from '../input/saved-logs.js';

const MID_TURN = createClaudeRun([createToolUseRecord('Bash', { command: 'npm test' })]);
const FINISHED = createClaudeRun([createAssistantRecord(FINISHED_MESSAGE, null)], {
  result: FINISHED_MESSAGE,
  id: 'b',
});
const createWaitingRun = (command: string) =>
  createClaudeRun([...createBackgroundCallRecords('b1', command), createAssistantRecord(WAITING_MESSAGE, null)], {
    result: WAITING_MESSAGE,
  });

describe('an exit in the middle of a turn', () => {
  test.each([
    ['Killed', 'SIGKILL (probably out of memory)'],
    ['./run.sh: line 4:   812 Killed                  claude -p "$PROMPT"', 'SIGKILL'],
    ['zsh: terminated  claude -p fix', 'SIGTERM'],
    ['Segmentation fault (core dumped)', 'SIGSEGV'],
    ['^C', 'SIGINT'],
    ['Received SIGTERM, shutting down', 'SIGTERM'],
    ['⚠️ Session interrupted by user (CTRL+C)', 'SIGINT'],
    ["timeout: sending signal TERM to command 'claude'", 'SIGTERM (time limit)'],
    ['claude exited with status 124', 'status 124 (time limit)'],
    ['[ERROR] Claude Code process exited with code 143', 'SIGTERM (exit status 143)'],
    ['Command failed with exit code 2: claude -p fix', 'status 2'],
    ['Finished: today\nExit Code: 137', 'SIGKILL (exit status 137, probably out of memory)'],
    ['##[error]Process completed with exit code 1.', 'status 1'],
    ['##[error]The operation was canceled.', 'cancelled'],
    ['##[error]The job has exceeded the maximum execution time of 6h0m0s', 'time limit'],
    ["##[error]The action 'Fix' has timed out after 30 minutes.", 'time limit'],
    ['ERROR: Job failed: execution took longer than 1h0m0s seconds', 'time limit'],
    ['section_end:1767225600:cleanup\r\x1b[0K\x1b[31;1mERROR: Job failed: exit code 137', 'SIGKILL'],
    ['ERROR: Job failed: canceled', 'cancelled'],
    ['command terminated with exit code 137', 'SIGKILL'],
    ['      Reason:       OOMKilled\n      Exit Code:    137', '(exit status 137, out of memory)'],
    ['Exit Code: 1\nOOMKilled: false', 'status 1 in'],
    ['Jan 01 00:00:00 host systemd[1]: agent.service: Main process exited, code=killed, status=9/KILL', 'SIGKILL'],
    ['Jan 01 00:00:00 host systemd[1]: agent.service: Main process exited, code=exited, status=1/FAILURE', 'status 1'],
    ['kernel: Out of memory: Killed process 812 (claude) total-vm:1kB', 'out of memory'],
    ['FATAL ERROR: Reached heap limit Allocation failed - JavaScript heap out of memory', 'out of memory'],
    ['tee: run.log: No space left on device\nexit status 1', 'status 1 (disk full)'],
    ['Error: ENOSPC: no space left on device, write', 'disk full'],
    ['Agent command completed', 'in the middle of a turn'],
  ])('is read from %s', async (text, cause) => {
    expect(await scanLog(joinLines(MID_TURN, text))).toMatchObject([
      { verdict: 'failed', reason: expect.stringContaining(cause) },
    ]);
  });

  test.each([
    'Push exit code: 128',
    'git fetch exited with code 1',
    'Command failed with exit code 1: gh pr comment',
    'Command completed',
    'Claude API request failed, retrying',
    'Agent finished step 3',
    'db-1 exited with code 137',
    './run.sh: line 4:   812 Killed                  redis-server',
    'Jan 01 00:00:00 host systemd[1]: backup.service: Main process exited, code=exited, status=1/FAILURE',
    'Tool result error detected: Exit code 143',
    'If the build is killed, it may be out of memory.',
    'OOMKilled: false',
  ])('is not read from %s', async (text) => {
    expect(await getVerdicts(joinLines(MID_TURN, text))).toEqual(['open']);
  });

  test('is not read from a copy of the output of a tool', async () => {
    const run = createClaudeRun(createCallRecords('Bash', { command: 'make' }, 'Exit code 143\nTerminated'));
    expect(await getVerdicts(joinLines(run, 'Error: Exit code 143', 'Terminated'))).toEqual(['open']);
    expect(await getVerdicts(joinLines(run, 'Terminated', 'claude exited with code 143'))).toEqual(['failed']);
  });

  test("is not read from the output of a tool in Codex's telemetry", async () => {
    const log = joinLines(
      createThreadStart('thread-1'),
      createCommandStart(0, 'make'),
      'INFO codex_otel.log_only: event.name="codex.tool_result" tool_name=write_stdin output=Chunk ID: 1',
      'Process exited with code 137',
      'Killed',
      ' mcp_server= event.timestamp=2026-01-01T00:00:00Z',
    );
    expect(await getVerdicts(log)).toEqual(['open']);
    expect(await getVerdicts(`${log}Process exited with code 1\n`)).toEqual(['open']);
    expect(await getVerdicts(`${log}Killed\n`)).toEqual(['failed']);
  });

  test('is void if the session goes on', async () => {
    expect(await getVerdicts(joinLines(MID_TURN, 'Killed', MID_TURN))).toEqual(['open']);
  });

  test('is read after a record that the kill cut', async () => {
    expect(await getVerdicts(joinLines(MID_TURN, '{"type":"assistant","mess', 'Killed'))).toEqual(['failed']);
  });

  test('applies only to the container that it names', async () => {
    const log = joinLines(
      addPrefix('agent-1  | ', MID_TURN),
      addPrefix('agent-2  | ', createThreadStart('thread-1')),
      'db-1     | Killed',
      'agent-1 exited with code 137',
    );
    expect(await getVerdicts(log)).toEqual(['failed', 'open']);
  });

  test('is shown by a later session of the same writer, unless sessions overlap', async () => {
    expect(await getVerdicts(joinLines(MID_TURN, FINISHED))).toEqual(['failed', 'clean']);
    expect(await getVerdicts(joinLines(addPrefix('[a] ', MID_TURN), addPrefix('[b] ', FINISHED)))).toEqual([
      'open',
      'clean',
    ]);
    expect(await getVerdicts(joinLines(MID_TURN[0], FINISHED[0], MID_TURN[1], FINISHED.slice(1)))).toEqual([
      'open',
      'clean',
    ]);
  });

  test('is not completed by a message that came before an unfinished OpenCode step', async () => {
    const createPart = (type, part) => ({ type, sessionID: 'ses_1', timestamp: 1e12, part });
    const log = joinLines(
      createPart('step_start', {}),
      createPart('tool_use', { tool: 'read', callID: 'c', state: { status: 'completed' } }),
      createPart('text', { text: 'Let me start with the issue.' }),
      createPart('step_finish', { reason: 'unknown' }),
      'Agent command completed',
    );
    expect(await getVerdicts(log)).toEqual(['failed']);
  });
});

describe('an exit after the last turn', () => {
  test('leaves finished work clean, whatever the status of the harness', async () => {
    expect(await getVerdicts(joinLines(FINISHED, '##[error]Process completed with exit code 1.'))).toEqual(['clean']);
  });

  test('abandons a wait', async () => {
    const run = createWaitingRun('npm run build');
    expect(await getVerdicts(joinLines(run))).toEqual(['open']);
    expect(await getVerdicts(joinLines(run, 'exit code 143'))).toEqual(['abandoned']);
  });

  test('leaves a wait with no bound stuck if the job had to be cancelled', async () => {
    const log = joinLines(
      addPrefix(`${formatTime(0)} `, createWaitingRun(LOOP_COMMAND)),
      `${formatTime(360)} ##[error]The operation was canceled.`,
    );
    expect(await scanLog(log)).toMatchObject([{ verdict: 'stuck', lost: { ms: 360 * 60_000 } }]);
  });
});

describe('silence in the middle of a turn', () => {
  const MCP_CALL = createToolUseRecord('mcp__browser__click', {});
  const SHELL_CALL = createToolUseRecord('Bash', { command: 'make' });
  const createLog = (call, minutes: number, text: string) =>
    joinLines(addPrefix(`[${formatTime(0)}] `, createClaudeRun([call])), `[${formatTime(minutes)}] ${text}`);

  test('names the call that never returned, and the time lost', async () => {
    expect(await scanLog(createLog(MCP_CALL, 90, 'Interrupted (CTRL+C)'))).toMatchObject([
      { verdict: 'stuck', reason: expect.stringContaining('mcp__browser__click'), lost: { ms: 90 * 60_000 } },
    ]);
  });

  test.each([
    ['failed', MCP_CALL, 5, 'Interrupted (CTRL+C)'],
    ['failed', SHELL_CALL, 30, 'Killed'],
    ['stuck', SHELL_CALL, 60, 'Killed'],
    ['open', SHELL_CALL, 60, 'still running'],
    ['stuck', SHELL_CALL, 180, 'still running'],
  ])('is %s (case %#)', async (verdict, call, minutes, text) => {
    expect(await getVerdicts(createLog(call, minutes, text))).toEqual([verdict]);
  });

  test("is measured from a record's own time only to a time with a zone", async () => {
    const run = createClaudeRun([{ ...MCP_CALL, timestamp: formatTime(0) }]);
    expect(await getVerdicts(joinLines(run, `${formatTime(120)} Killed`))).toEqual(['stuck']);
    expect(await getVerdicts(joinLines(run, '2026-01-01 02:00:00 Killed'))).toEqual(['failed']);
  });

  test('ends at the exit', async () => {
    expect(await getVerdicts(`${createLog(MCP_CALL, 1, 'Killed')}[${formatTime(300)}] uploaded\n`)).toEqual(['failed']);
  });
});
