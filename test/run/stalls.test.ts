import { describe, test } from 'vitest';
import { runCli } from '../support/cli.js';
import { CLEAN_OUTCOME, createRunEndedOutcome, createScriptedAgent, runScripted, STREAM_ARGS } from './scripted.js';

// Long enough for the agent to start on a loaded machine.
const OPTIONS = '--on-stuck kill --stall-timeout 4s --grace 1s';

describe.concurrent('stalls', () => {
  test.for([
    ['reading stdin, which is still open', (agent) => agent.readStdin()],
    ['waiting for the model', (agent) => agent.init() && agent.forever()],
    ['inside the mcp__db__query call', (agent) => agent.init() && agent.call('mcp__db__query', {}) && agent.forever()],
    ['past its timeout of 1s', (agent) => agent.init() && agent.shell('tail -f /dev/null', { timeout: 1000 })],
    [
      'finished its turn but does not exit',
      (agent) => {
        agent.init();
        agent.finish("I'll wait for it to finish.");
        return agent.forever();
      },
    ],
    [
      'did not resume when its task ended',
      (agent) => {
        agent.init();
        agent.call('Bash', { command: 'sleep 4; true', run_in_background: true })('', { backgroundTaskId: 'b1' });
        agent.spawn('bash', ['-c', 'sleep 4; true'], { detached: true, stdio: 'ignore' });
        agent.finish("I'll wait for it to finish.");
        return agent.forever();
      },
    ],
    [
      'keeps retrying the model',
      async (agent) => {
        agent.init();
        for (;;) await agent.sleep(500, agent.emit({ type: 'system', subtype: 'api_retry', retry_delay_ms: 10 }));
      },
    ],
  ])('%s', async ([state, script], context) => {
    const run = await runScripted(context, OPTIONS, script, { keepStdinOpen: true });
    context.expect(run.outcome).toEqual(createRunEndedOutcome('stalled'));
    context.expect(run.finding('stalled').message).toContain(state);
  });

  test('heartbeats and a busy helper do not hide a hang', async (context) => {
    const run = await runScripted(context, OPTIONS, async (agent) => {
      agent.spawn('node', ['-e', 'setInterval(() => crypto.randomUUID(), 1)']);
      agent.init();
      agent.call('mcp__db__query', {});
      for (;;) await agent.sleep(300, agent.emit({ type: 'tool_progress', heartbeat: true }));
    });
    context.expect(run.outcome).toEqual(createRunEndedOutcome('stalled'));
  });

  test('a tool that ignores its timeout and TERM while it keeps working is ended at --max-work', async (context) => {
    const run = await runScripted(context, `${OPTIONS} --max-work 8s`, (agent) => {
      process.on('SIGTERM', () => {});
      agent.init();
      const busy = 'process.on("SIGTERM", () => {}); setInterval(() => fs.appendFileSync("log", "x".repeat(999)), 50)';
      return agent.shell(`node -e '${busy}'`, { timeout: 500 });
    });
    context.expect(run.outcome).toEqual(createRunEndedOutcome('stalled'));
    context.expect(run.finding('stalled').lost.ms).toBeGreaterThan(7000);
  });
});

describe.concurrent('inactivity that is not a stall', () => {
  test.for([
    [
      'a quiet call inside its timeout',
      (agent) => agent.shell('node -e "setTimeout(() => {}, 6000)"', { timeout: 60_000 }),
    ],
    ['a quiet command with no timeout', (agent) => agent.shell('node -e "setTimeout(() => {}, 6000)"')],
    [
      'the moment between the end of a long command and its result',
      async (agent) => {
        const command = 'node -e "setTimeout(() => {}, 5000)"';
        const emitResult = agent.call('Bash', { command });
        await new Promise((done) => agent.spawn('bash', ['-c', command], { stdio: 'ignore' }).on('exit', done));
        await agent.sleep(2000);
        emitResult('ok');
      },
    ],
    [
      'a tool that is still active after its timeout',
      (agent) =>
        agent.shell(
          'node -e "setInterval(() => fs.appendFileSync(`l`, `x`.repeat(999)), 50); setTimeout(process.exit, 7000)"'.replaceAll(
            '`',
            "'",
          ),
          { timeout: 500 },
        ),
    ],
    [
      'an announced retry delay',
      (agent) => agent.sleep(6000, agent.emit({ type: 'system', subtype: 'api_retry', retry_delay_ms: 6000 })),
    ],
    [
      'a growing session file',
      async (agent) => {
        agent.mkdirSync(`${process.env.HOME}/.claude/projects/app`, { recursive: true });
        for (let line = 0; line < 12; line++) {
          await agent.sleep(
            500,
            agent.appendFileSync(`${process.env.HOME}/.claude/projects/app/${agent.sessionId}.jsonl`, '{}\n'),
          );
        }
      },
    ],
  ])('%s', async ([, inactiveScript], context) => {
    const script = `async (agent) => { agent.init(); await (${inactiveScript})(agent); agent.finish('All done.'); }`;
    context.expect((await runScripted(context, OPTIONS, script)).outcome).toEqual(CLEAN_OUTCOME);
  });

  test('a host that holds the session open between turns, with a server in use', async (context) => {
    const script = async (agent) => {
      agent.init();
      const { ended } = agent.task('tail -f /dev/null & echo $! > pid; wait');
      agent.finish('The server is up.');
      await agent.sleep(6000);
      agent.init();
      await agent.shell('kill $(cat pid)');
      await ended;
      agent.finish('All done.');
    };
    const run = await runScripted(context, OPTIONS, script, {
      args: [...STREAM_ARGS, '--input-format', 'stream-json'],
    });
    context.expect(run.outcome).toEqual(CLEAN_OUTCOME);
  });

  test('a host whose options a script hides', async (context) => {
    const agent = createScriptedAgent(context, (agent) => {
      agent.init();
      agent.finish('All done.');
      return agent.sleep(7000);
    });
    const script = `${agent.program} -p --input-format stream-json; true`;
    const run = await runCli(['run', ...OPTIONS.split(' '), '--', 'sh', '-c', script], {
      ...agent,
      keepStdinOpen: true,
    });
    context.expect(run.code).toBe(0);
  });

  test('with no readable transcript a stall is only reported', async (context) => {
    const run = await runScripted(context, '--on-stuck abort --stall-timeout 1s', (agent) => agent.sleep(3000), {
      args: ['-p', 'Do it'],
    });
    context.expect(run.outcome).toMatchObject({ code: 0, verdict: 'unknown', actions: [] });
    context.expect(run.finding('stalled')).toBeDefined();
  });
});

test('a script that runs one agent after another, with text output, is followed from session to session', async (context) => {
  const script = async (agent) => {
    const config = `${process.env.HOME}/.claude`;
    for (const directory of ['sessions', 'projects/app'])
      agent.mkdirSync(`${config}/${directory}`, { recursive: true });
    for (const [sessionId, text] of [
      ['first', 'All done.'],
      ['second', "I'll wait for CI to finish."],
    ]) {
      const message = { content: [{ type: 'text', text }], stop_reason: 'end_turn' };
      agent.writeFileSync(`${config}/sessions/${process.pid}.json`, JSON.stringify({ sessionId }));
      agent.writeFileSync(
        `${config}/projects/app/${sessionId}.jsonl`,
        `${JSON.stringify({ type: 'assistant', sessionId, message, timestamp: new Date() })}\n`,
      );
      await agent.sleep(4000);
    }
  };
  const agent = createScriptedAgent(context, script);
  const run = await runCli(
    ['run', '--on-stuck', 'kill', '--report', 'report.json', '--', 'sh', '-c', agent.program],
    agent,
  );
  context.expect(run.code).toBe(75);
  context
    .expect(JSON.parse(agent.read('report.json')).sessions.map(({ verdict }) => verdict))
    .toEqual(['clean', 'abandoned']);
});
