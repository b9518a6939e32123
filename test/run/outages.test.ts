import { describe, test } from 'vitest';
import { runScripted } from './scripted.js';

const RESTART = '--on-stuck restart';

/** Fails once with HTTP `status`. */
function failOnce(agent, { status, resetSeconds }) {
  agent.init();
  if (agent.resumed) {
    agent.writeFileSync('resumed-at', String(Date.now()));
    return agent.finish('All done.');
  }
  if (resetSeconds) {
    const resetsAt = Math.ceil(Date.now() / 1000) + resetSeconds;
    agent.writeFileSync('resets-at', String(resetsAt * 1000));
    agent.emit({ type: 'rate_limit_event', rate_limit_info: { status: 'rejected', resetsAt } });
  }
  agent.emit({ type: 'result', subtype: 'success', is_error: true, result: 'API Error', api_error_status: status });
  process.exitCode = 1;
}

describe.concurrent('an API error', () => {
  test('that is transient is resumed', async (context) => {
    const run = await runScripted(context, RESTART, failOnce, { data: { status: 529 } });
    context.expect(run.outcome).toEqual({ code: 0, verdict: 'clean', actions: ['resume'], left: 0 });
  });

  test('of quota is resumed after the announced reset', async (context) => {
    const data = { status: 429, resetSeconds: 3 };
    const run = await runScripted(context, `${RESTART} --wait-for-quota 1m`, failOnce, { data });
    context.expect(run.outcome).toMatchObject({ code: 0, verdict: 'clean' });
    context.expect(run.stderr).toContain('for the quota to reset at');
    context.expect(Number(run.read('resumed-at'))).toBeGreaterThan(Number(run.read('resets-at')));
  });

  test.for([
    ['--wait-for-quota 1h', { status: 401 }, 'authentication error'],
    ['', { status: 400 }, 'not transient'],
    ['--max-restarts 0', { status: 500 }, '--max-restarts (0) is used up'],
    ['', { status: 429, resetSeconds: 3 }, '--wait-for-quota is not set'],
    ['--wait-for-quota 1h', { status: 429 }, 'no reset time'],
    ['--wait-for-quota 1m', { status: 429, resetSeconds: 3600 }, 'later than --wait-for-quota'],
    ['--wait-for-quota 2h --timeout 10m', { status: 429, resetSeconds: 3600 }, 'later than --timeout'],
  ])('is not resumed with "%s" and %j', async ([options, data, reason], context) => {
    const run = await runScripted(context, `${RESTART} ${options}`, failOnce, { data });
    context.expect(run.outcome).toMatchObject({ code: 1, verdict: 'failed', actions: [] });
    context.expect(run.stderr).toContain(reason);
  });
});
