import { copyFileSync, mkdirSync, renameSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { createTempDirectory, runCli, startCli, waitUntil } from '../support/cli.js';
import { appendToLog, createClaudeLogBuilder, DAY, LOOP, MINUTE, startWatch } from './support.js';

const SHORT_WAIT_ARGS = ['--max-wait', '1s'];

/**
 * Waits until a new marker session is reported as stuck, which proves that earlier sessions' deadlines have been
 * evaluated.
 */
async function waitPastDeadline(watch, directory, name = 'marker') {
  appendToLog(join(directory, `${name}.jsonl`), createClaudeLogBuilder(name).createStuckSession());
  await watch.waitForEvent({ sessionId: name, rule: 'stuck-watch' });
}

describe.concurrent('watch', () => {
  test('finds a log in a default directory that did not exist, and waits for a partially written line', async (context) => {
    const home = createTempDirectory();
    const watch = await startWatch(context, SHORT_WAIT_ARGS, { env: { HOME: home } });
    expect(watch.output.stderr).toContain('.claude/projects (does not exist yet)');
    const file = join(home, '.claude/projects/app/s.jsonl');
    const text = createClaudeLogBuilder('s', { agoMs: 0 }).createStuckSession();
    appendToLog(file, text.slice(0, -40));
    await watch.waitForEvent({ rule: 'unbounded-loop' });
    const completedAt = Date.now();
    appendToLog(file, text.slice(-40));
    const finding = await watch.waitForEvent({ rule: 'stuck-watch' });
    expect(Date.now() - completedAt).toBeGreaterThanOrEqual(1000);
    expect(finding).toMatchObject({ event: 'finding', sessionId: 's', file, taskId: 'b1', command: LOOP, line: 2 });
    await waitPastDeadline(watch, join(home, '.claude/projects/other'));
    expect(watch.getAlerts()).toEqual(['marker stuck-watch', 's stuck-watch']);
    expect(watch.getEvents().filter(({ event }) => event === 'warning')).toEqual([]);
  });

  test('at start-up, reports currently stuck sessions, but not stale sessions or old hazards', async (context) => {
    const directory = createTempDirectory();
    appendToLog(
      join(directory, 'dead.jsonl'),
      createClaudeLogBuilder('dead', { agoMs: DAY }).createStuckSession(),
      DAY,
    );
    appendToLog(join(directory, 'copied.jsonl'), createClaudeLogBuilder('copied', { agoMs: DAY }).createStuckSession());
    appendToLog(
      join(directory, 'undated-dead.jsonl'),
      createClaudeLogBuilder('undated-dead').createStuckSession(),
      DAY,
    );
    appendToLog(
      join(directory, 'now.jsonl'),
      createClaudeLogBuilder('now', { agoMs: 50 * MINUTE }).createStuckSession(),
      50 * MINUTE,
    );
    appendToLog(join(directory, 'undated.jsonl'), createClaudeLogBuilder('undated').createStuckSession(), 50 * MINUTE);
    appendToLog(
      join(directory, 'early.jsonl'),
      createClaudeLogBuilder('early', { agoMs: 10 * MINUTE }).createStuckSession(),
      10 * MINUTE,
    );
    const watch = await startWatch(context, [directory, '--metrics', '0']);
    await watch.waitForEvent({ sessionId: 'undated' });
    expect(watch.getEvents().map(({ sessionId, rule }) => `${sessionId} ${rule}`)).toEqual([
      'now stuck-watch',
      'undated stuck-watch',
    ]);
    expect(await watch.fetchMetric('sessions{verdict="open"}')).toBe(1);
    expect(await watch.fetchMetric('lost_seconds_total')).toBeGreaterThanOrEqual(2 * 50 * 60);
  });

  test('replays the history of an old log that grows, without reporting it', async (context) => {
    const directory = createTempDirectory();
    const [woken, titled] = [join(directory, 'woken.jsonl'), join(directory, 'titled.jsonl')];
    const old = createClaudeLogBuilder('woken', { agoMs: DAY });
    appendToLog(woken, old.createPrompt() + old.createTaskStart(), DAY);
    appendToLog(titled, createClaudeLogBuilder('titled', { agoMs: DAY }).createStuckSession(), DAY);
    const watch = await startWatch(context, [directory, ...SHORT_WAIT_ARGS]);
    appendToLog(titled, '{"type":"custom-title","customTitle":"CI","sessionId":"titled"}\n');
    appendToLog(woken, createClaudeLogBuilder('woken', { agoMs: 0 }).createWaitReply());
    const finding = await watch.waitForEvent({ sessionId: 'woken' });
    expect(finding).toMatchObject({ rule: 'stuck-watch', taskId: 'b1' });
    expect(finding.lost.ms).toBeLessThan(MINUTE);
    await waitPastDeadline(watch, directory);
    expect(watch.getEvents().filter(({ sessionId }) => sessionId !== 'marker')).toEqual([finding]);
  });

  test('treats the records copied into a fork as history', async (context) => {
    const directory = createTempDirectory();
    const watch = await startWatch(context, [directory, ...SHORT_WAIT_ARGS]);
    const [old, now] = [createClaudeLogBuilder('fork', { agoMs: DAY }), createClaudeLogBuilder('fork', { agoMs: 0 })];
    appendToLog(
      join(directory, 'fork.jsonl'),
      old.createStuckSession() + old.createTaskEnd() + old.createReply('CI passed.') + now.createStuckSession('b2'),
    );
    await watch.waitForEvent({ rule: 'stuck-watch' });
    expect(watch.getEvents().map(({ key }) => key)).toEqual(['unbounded-loop:call-b2', 'stuck-watch:b2']);
  });

  test('reports nothing for healthy waits, idle interactive sessions, subagents and deleted logs', async (context) => {
    const directory = createTempDirectory();
    const watch = await startWatch(context, [directory, '--max-wait', '3s', '--stall-timeout', '3s']);
    const interactiveLog = createClaudeLogBuilder('person', { agoMs: 0, entrypoint: 'cli' });
    appendToLog(
      join(directory, 'person.jsonl'),
      interactiveLog.createPrompt() +
        interactiveLog.createTaskStart('b1', 'npm run dev') +
        interactiveLog.createReply('It is up.'),
    );
    appendToLog(join(directory, 'build.jsonl'), createClaudeLogBuilder('build').createStuckSession('b1', 'make -j8'));
    const woken = createClaudeLogBuilder('woken');
    appendToLog(
      join(directory, 'woken.jsonl'),
      woken.createStuckSession() + woken.createTaskEnd() + woken.createReply('CI passed.'),
    );
    const subagentRecord = createClaudeLogBuilder('build', { agoMs: 0 })
      .createPrompt()
      .replace('"isSidechain":false', '"isSidechain":true');
    appendToLog(join(directory, 'agent-a1.jsonl'), subagentRecord);
    appendToLog(join(directory, 'build/subagents/agent-a2.jsonl'), subagentRecord);
    appendToLog(join(directory, 'deleted.jsonl'), createClaudeLogBuilder('deleted').createStuckSession());
    await watch.waitForEvent({ sessionId: 'deleted', rule: 'unbounded-loop' });
    rmSync(join(directory, 'deleted.jsonl'));
    await waitPastDeadline(watch, directory);
    await waitPastDeadline(watch, directory, 'marker2');
    expect(watch.getAlerts()).toEqual(['marker stuck-watch', 'marker2 stuck-watch']);
  });

  test('reports a stall, and a wait for nothing', async (context) => {
    const directory = createTempDirectory();
    const watch = await startWatch(context, [directory, '--stall-timeout', '1s']);
    appendToLog(join(directory, 'a.log'), createClaudeLogBuilder('silent').createPrompt());
    appendToLog(
      join(directory, 'b.log'),
      createClaudeLogBuilder('idle').createPrompt() + createClaudeLogBuilder('idle').createWaitReply(),
    );
    await watch.waitForEvent({ rule: 'abandoned-wait' });
    expect(watch.getAlerts()).toEqual(['idle abandoned-wait', 'silent stalled']);
  });

  test.for([
    ['renamed', (file) => renameSync(file, `${file}.1`)],
    [
      'renamed a while before it is made again',
      async (file) => {
        renameSync(file, `${file}.1`);
        await sleep(1000);
      },
    ],
    ['truncated', (file) => truncateSync(file)],
  ] as const)('keeps the tasks of a session whose log is %s', async ([, rotate], context) => {
    const directory = createTempDirectory();
    const file = join(directory, 'run.log');
    const lines = createClaudeLogBuilder('s');
    const watch = await startWatch(context, [directory, ...SHORT_WAIT_ARGS]);
    appendToLog(file, lines.createPrompt() + lines.createTaskStart());
    await watch.waitForEvent({ rule: 'unbounded-loop' });
    await rotate(file);
    appendToLog(file, lines.createWaitReply());
    expect(await watch.waitForEvent({ rule: 'stuck-watch' })).toMatchObject({ file, taskId: 'b1' });
    await waitPastDeadline(watch, directory);
    expect(watch.getEvents().filter(({ sessionId }) => sessionId === 's')).toHaveLength(2);
  });

  test('reports no duplicates for a rewritten or moved log, and follows the run that replaces it', async (context) => {
    const directory = createTempDirectory();
    const [file, moved] = [join(directory, 'run.jsonl'), join(directory, 'moved.jsonl')];
    const watch = await startWatch(context, [directory, ...SHORT_WAIT_ARGS]);
    appendToLog(file, createClaudeLogBuilder('first').createStuckSession());
    await watch.waitForEvent({ rule: 'stuck-watch' });
    copyFileSync(file, `${file}.draft`);
    renameSync(`${file}.draft`, file);
    await waitPastDeadline(watch, directory);
    renameSync(file, moved);
    await waitPastDeadline(watch, directory, 'marker2');
    writeFileSync(moved, createClaudeLogBuilder('second').createStuckSession());
    await watch.waitForEvent({ sessionId: 'second', rule: 'stuck-watch' });
    expect(watch.getAlerts().filter((alert) => !alert.startsWith('marker'))).toEqual([
      'first stuck-watch',
      'second stuck-watch',
    ]);
  });

  test('follows a directory that is removed and recreated, and a file that does not exist yet', async (context) => {
    const [directory, later] = [createTempDirectory(), join(createTempDirectory(), 'later.anything')];
    const watch = await startWatch(context, [directory, later, ...SHORT_WAIT_ARGS]);
    rmSync(directory, { recursive: true });
    mkdirSync(directory);
    appendToLog(later, createClaudeLogBuilder('later').createStuckSession());
    await waitPastDeadline(watch, join(directory, 'deep/er'));
    await watch.waitForEvent({ sessionId: 'later', rule: 'stuck-watch' });
  });

  test('treats a copied old log as stale until it grows', async (context) => {
    const [directory, source] = [createTempDirectory(), join(createTempDirectory(), 'old.jsonl')];
    const watch = await startWatch(context, [directory, ...SHORT_WAIT_ARGS]);
    appendToLog(source, createClaudeLogBuilder('old', { agoMs: DAY }).createStuckSession());
    renameSync(source, join(directory, 'old.jsonl'));
    await waitPastDeadline(watch, directory);
    expect(watch.getEvents().filter(({ sessionId }) => sessionId === 'old')).toEqual([]);
    const now = createClaudeLogBuilder('old', { agoMs: 0 });
    appendToLog(join(directory, 'old.jsonl'), now.createTaskEnd() + now.createStuckSession('b2'));
    expect(await watch.waitForEvent({ sessionId: 'old', rule: 'stuck-watch' })).toMatchObject({ taskId: 'b2' });
  });

  test('reads only what is new of a log that is replaced by a longer copy', async (context) => {
    const [directory, tempPath] = [createTempDirectory(), join(createTempDirectory(), 'draft')];
    const watch = await startWatch(context, [directory, ...SHORT_WAIT_ARGS]);
    const lines = createClaudeLogBuilder('s');
    const replaceLog = (text) => {
      writeFileSync(tempPath, text);
      renameSync(tempPath, join(directory, 's.jsonl'));
    };
    replaceLog(lines.createPrompt() + lines.createWaitReply());
    await watch.waitForEvent({ rule: 'abandoned-wait' });
    replaceLog(
      lines.createPrompt() + lines.createWaitReply() + lines.createRecord({ type: 'system', subtype: 'status' }),
    );
    appendToLog(
      join(directory, 'later.jsonl'),
      createClaudeLogBuilder('later').createPrompt() + createClaudeLogBuilder('later').createWaitReply(),
    );
    await watch.waitForEvent({ sessionId: 'later' });
    await waitPastDeadline(watch, directory);
    expect(watch.getAlerts()).toEqual(['later abandoned-wait', 'marker stuck-watch', 's abandoned-wait']);
  });

  test('follows the many files of a shell pattern, also one that is replaced', async (context) => {
    const directory = createTempDirectory();
    const files = Array.from({ length: 300 }, (_, n) => join(directory, `${n}.jsonl`));
    for (const file of files) appendToLog(file, '', DAY);
    const watch = await startWatch(context, [...files, ...SHORT_WAIT_ARGS]);
    expect(watch.output.stderr).toContain('and 295 more');
    appendToLog(files[7], createClaudeLogBuilder('grown').createStuckSession());
    rmSync(files[299]);
    appendToLog(files[299], createClaudeLogBuilder('replaced').createStuckSession());
    for (const sessionId of ['grown', 'replaced']) await watch.waitForEvent({ sessionId, rule: 'stuck-watch' });
  });

  test('warns once about invalid records, and continues', async (context) => {
    const directory = createTempDirectory();
    const lines = createClaudeLogBuilder('s');
    const watch = await startWatch(context, [directory, ...SHORT_WAIT_ARGS]);
    appendToLog(
      join(directory, 's.jsonl'),
      `${lines.createPrompt()}{"type":oops}\n{"type":oops}\n${lines.createTaskStart()}${lines.createWaitReply()}`,
    );
    await watch.waitForEvent({ rule: 'stuck-watch' });
    const warnings = watch.getEvents().filter(({ event }) => event === 'warning');
    expect(warnings).toMatchObject([{ message: expect.stringContaining('broken record, at line 2') }]);
  });

  test.for(['SIGINT', 'SIGTERM'] as const)('writes plain, masked lines, and exits 0 on %s', async (signal, context) => {
    const file = join(createTempDirectory(), 'run.jsonl');
    const secret = `ghp_${'a1B2'.repeat(9)}`;
    appendToLog(
      file,
      createClaudeLogBuilder('s').createStuckSession('b1', `until curl -H 'x: \x1b[2J ${secret}' ci; do sleep 1; done`),
    );
    const { child, output, done } = startCli(['watch', file, ...SHORT_WAIT_ARGS]);
    context.onTestFinished(() => void child.kill('SIGKILL'));
    await waitUntil(() => output.stdout.includes('fix'));
    child.kill(signal);
    const { code, stdout } = await done;
    expect(code).toBe(0);
    expect(stdout).toMatch(/^\S+Z error stuck-watch \(\S+run\.jsonl:2\): The agent ended its turn to wait for task b1/);
    expect(stdout).not.toContain(secret);
    expect(stdout).not.toContain('\x1b');
  });

  test('exits silently on EPIPE', async (context) => {
    const directory = createTempDirectory();
    const watch = await startWatch(context, [directory]);
    watch.child.stdout.destroy();
    appendToLog(join(directory, 's.jsonl'), createClaudeLogBuilder('s').createStuckSession());
    expect(await watch.done).toMatchObject({ code: 0, stderr: `stuckwatch: watching ${directory}\n` });
  });

  test.for([
    [['-'], 'for a pipe'],
    [['/no/such/directory'], 'no such file or directory'],
    [['--max-wait', '30'], 'not a duration'],
    [['--max-kills', 'many'], 'must be an integer >= 0'],
    [['--metrics', 'everywhere'], 'not an address'],
    [['--webhook', 'ftp://localhost/'], '--webhook: '],
    [['--metrics-file', '.'], 'not a file'],
  ] as const)('refuses %s in one line', async ([args, expectedMessage]) => {
    const { code, stderr } = await runCli(['watch', ...args], { cwd: createTempDirectory() });
    expect([code, stderr.split('\n').length]).toEqual([2, 2]);
    expect(stderr).toContain(expectedMessage);
  });
});
