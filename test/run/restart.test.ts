import { describe, test } from 'vitest';
import { runScripted, STREAM_ARGS } from './scripted.js';

const RESTART_OPTIONS = '--on-stuck restart --grace 1s';

describe.concurrent('restart', () => {
  test('an agent that does not continue is terminated, then resumed with its other arguments', async (context) => {
    const script = async (agent) => {
      agent.init();
      if (agent.resumed) {
        agent.writeFileSync('args', JSON.stringify(agent.args));
        await agent.shell('kill -0 $(cat old) || touch old-is-gone');
        return agent.finish('All done.');
      }
      await agent.shell('setsid tail -f /dev/null & echo $! > old');
      agent.task('until [ -f ready ]; do sleep 0.3; done');
      agent.finish("I'll wait for it to finish.");
      await agent.forever();
    };
    const args = ['--allowedTools', 'Bash', 'Read', '--model', 'opus', ...STREAM_ARGS];
    const run = await runScripted(context, `${RESTART_OPTIONS} --max-wait 1s --stall-timeout 4s`, script, { args });
    const actions = ['stop-task stuck-watch', 'end-run stalled', 'resume stalled'];
    context.expect(run.outcome).toEqual({ code: 0, verdict: 'clean', actions, left: 0 });
    const [flag, message, ...rest] = JSON.parse(run.read('args'));
    context
      .expect([flag, ...rest])
      .toEqual([
        '-p',
        '--resume',
        run.session.sessionId,
        ...args.filter((word) => !['-p', 'Do the job'].includes(word)),
      ]);
    context.expect(message).toContain('until [ -f ready ]');
    context.expect(run.read('old-is-gone')).toBe('');
  });

  test('a run that hung before it had a session starts again, with its prompt and the end of its input', async (context) => {
    const script = (agent) => {
      const prompt = agent.readStdin();
      agent.init();
      agent.finish(`Done: ${prompt}`);
    };
    const run = await runScripted(context, `${RESTART_OPTIONS} --stall-timeout 4s`, script, {
      input: 'fix it',
      keepStdinOpen: true,
    });
    context
      .expect(run.outcome)
      .toMatchObject({ code: 0, verdict: 'clean', actions: ['end-run stalled', 'resume stalled'] });
    context.expect(run.session.finalMessage.text).toBe('Done: fix it');
  });

  test('--max-restarts ends an agent that abandons every time, with exponential backoff', async (context) => {
    const run = await runScripted(
      context,
      `${RESTART_OPTIONS} --max-restarts 2`,
      (agent) => agent.init() && agent.finish("I'll wait for CI to finish."),
    );
    context.expect(run.outcome).toMatchObject({ code: 75, verdict: 'abandoned' });
    context.expect(run.report.run.attempts).toBe(3);
    context.expect(run.stderr).toMatch(/pause of 1s.*pause of 2s/s);
  });

  test.for([401, 429])('does not resume after HTTP %i', async (status, context) => {
    const script = (agent, { status }) => {
      agent.init();
      agent.emit({ type: 'system', subtype: 'api_retry', retry_delay_ms: 1, error_status: status });
      return agent.forever();
    };
    const run = await runScripted(context, `${RESTART_OPTIONS} --stall-timeout 4s`, script, { data: { status } });
    context.expect(run.outcome).toMatchObject({ code: 75, actions: ['end-run stalled'] });
  });
});

describe.concurrent('run limits', () => {
  const consumeTokensForever = async (agent) => {
    agent.init();
    await agent.shell('setsid -f tail -f /dev/null');
    for (;;) await agent.sleep(300, agent.spend(1000));
  };
  test.for(['--timeout 6s', '--max-tokens 20000', '--max-cost 0.06'])(
    '%s warns and then ends a busy run, in report mode too',
    async (option, context) => {
      const run = await runScripted(context, option, consumeTokensForever);
      context.expect(run.outcome).toMatchObject({ code: 124, actions: ['end-run'], left: 0 });
      context.expect(run.stderr).toMatch(/is near.* reached/s);
    },
  );

  test.for([true, false])('cost adds up over attempts when carrying it over is %s', async (carries, context) => {
    const script = (agent, { carries }) => {
      const attemptTokens = agent.resumed ? 3000 : 1000;
      const inputTokens = attemptTokens + (agent.resumed && carries ? 1000 : 0);
      agent.init();
      agent.spend(attemptTokens);
      const totals = { total_cost_usd: inputTokens / 1000, modelUsage: { model: { inputTokens } } };
      agent.finish(agent.resumed ? 'All done.' : "I'll wait for CI to finish.", totals);
    };
    const run = await runScripted(context, `${RESTART_OPTIONS} --max-cost 4.5`, script, { data: { carries } });
    context.expect([run.code, run.session.usage]).toEqual([0, { tokens: 4000, costUsd: 4 }]);
  });

  test('a request that reaches the session file after the closing summary counts once', async (context) => {
    const script = async (agent) => {
      agent.record('user', { content: 'Do the job' });
      agent.emit({ type: 'result', subtype: 'success', result: 'Done.', modelUsage: { model: { inputTokens: 1000 } } });
      await agent.sleep(500);
      const content = [{ type: 'text', text: 'Done.' }];
      agent.record('assistant', { id: 'm1', content, stop_reason: 'end_turn', usage: { input_tokens: 1000 } });
    };
    const run = await runScripted(context, '', script, { args: ['-p', 'Do the job', '--output-format', 'json'] });
    context.expect(run.session).toMatchObject({ verdict: 'clean', usage: { tokens: 1000 } });
  });

  test("the agent's own totals count when the run is ended just after its closing summary", async (context) => {
    const script = async (agent) => {
      agent.record('user', { content: 'Do the job' });
      agent.emit({ type: 'result', subtype: 'success', result: 'Done.', total_cost_usd: 0.5 });
      await agent.sleep(100);
      agent.record('assistant', { id: 'm1', content: [], usage: { input_tokens: 1000 } });
      await agent.sleep(60_000);
    };
    const args = ['-p', 'Do the job', '--output-format', 'json'];
    const run = await runScripted(context, '--max-tokens 500', script, { args });
    context.expect([run.code, run.session.usage.costUsd]).toEqual([124, 0.5]);
  });
});
