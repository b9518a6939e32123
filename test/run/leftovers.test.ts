import { describe, test } from 'vitest';
import { CLEAN_OUTCOME, runScripted } from './scripted.js';

const LISTEN_SCRIPT =
  'const s = net.createServer().listen(0, "127.0.0.1", () => fs.writeFileSync("port", `${s.address().port}`))';
const SERVER = `node -e '${LISTEN_SCRIPT}'`;
const READY = 'for i in $(seq 300); do [ -s port ] && break; sleep 0.1; done';
const data = { SERVER, READY };

async function leaveDaemon(agent, { SERVER, READY }) {
  agent.init();
  await agent.shell(`setsid -f ${SERVER}; ${READY}`);
  agent.finish('All done.');
}

async function leaveTask(agent, { command }) {
  agent.init();
  const { ended } = agent.task(command);
  agent.finish('All done.');
  agent.writeFileSync('status', String(await ended));
  agent.init();
  agent.finish('All done.');
}

describe.concurrent('leftovers', () => {
  test('report mode reports an orphan with its port and command, and does not signal it', async (context) => {
    const run = await runScripted(context, '', leaveDaemon, { data });
    context.expect(run.outcome).toEqual({ code: 0, verdict: 'leftovers', actions: [], left: 1 });
    context.expect(run.finding('orphaned-process')).toMatchObject({
      pid: run.left()[0].pid,
      ports: [Number(run.read('port'))],
      command: `setsid -f ${SERVER}; ${READY}`,
    });
  });

  test('kill mode stops the orphan and keeps exit status 0', async (context) => {
    const run = await runScripted(context, '--on-stuck kill', leaveDaemon, { data });
    context
      .expect(run.outcome)
      .toEqual({ code: 0, verdict: 'leftovers', actions: ['stop-processes orphaned-process'], left: 0 });
  });

  test('--keep exempts the orphan', async (context) => {
    const run = await runScripted(context, '--on-stuck kill --keep createServer', leaveDaemon, { data });
    context.expect(run.outcome).toEqual({ ...CLEAN_OUTCOME, left: 1 });
  });

  test('an idle task with a listening port is stopped, regardless of its command', async (context) => {
    const run = await runScripted(context, '--on-stuck abort', leaveTask, { data: { command: SERVER } });
    context
      .expect(run.outcome)
      .toEqual({ code: 0, verdict: 'leftovers', actions: ['stop-task orphaned-task'], left: 0 });
  });

  test.for([
    ['a quiet task', 'node -e "setTimeout(() => {}, 6000)"'],
    [
      'a task that listens and works',
      `node -e '${LISTEN_SCRIPT}; setInterval(() => fs.appendFileSync("l", "x".repeat(999)), 50); setTimeout(process.exit, 6000)'`,
    ],
    ['the work before a server', `node -e "setTimeout(() => process.exit(3), 6000)" && python3 -m http.server; true`],
  ])('a final message alone does not stop %s', async ([, command], context) => {
    const run = await runScripted(context, '--on-stuck abort --max-wait 1s', leaveTask, { data: { command } });
    context.expect([run.outcome, run.read('status')]).toEqual([CLEAN_OUTCOME, '0']);
  });

  test('a pipe holder that blocks a call is stopped during the run', async (context) => {
    const run = await runScripted(
      context,
      '--on-stuck kill',
      async (agent, { SERVER, READY }) => {
        agent.init();
        await agent.shell(`${SERVER} & ${READY}`, { pipes: true });
        agent.finish('The smoke test passed.');
      },
      { data },
    );
    context.expect(run.outcome).toEqual({ ...CLEAN_OUTCOME, actions: ['stop-processes orphaned-process'] });
    context.expect(run.finding('orphaned-process').evidence).toContain("It keeps the agent's stdout and stderr open.");
  });

  test('an active pipe holder, and a server that blocks no call, are not stopped', async (context) => {
    const run = await runScripted(
      context,
      '--on-stuck kill',
      async (agent, { SERVER }) => {
        agent.init();
        await agent.shell(`${SERVER} >/dev/null 2>&1 & echo $! > pid`, { pipes: true });
        await agent.shell(
          `node -e 'setInterval(() => console.log("x".repeat(99)), 50); setTimeout(process.exit, 5000)' &`,
          { pipes: true },
        );
        await agent.shell('kill $(cat pid) && touch was-alive');
        agent.finish('All done.');
      },
      { data },
    );
    context.expect([run.outcome, run.read('was-alive')]).toEqual([CLEAN_OUTCOME, '']);
  });
});
