import { describe, test } from 'vitest';
import { runScripted } from './scripted.js';

const WORKER = "sh -c 'echo $$ > worker.pid; while :; do date >> objects.log; sleep 0.5; done'";
const BUSY_SERVER = `node -e 'fs.writeFileSync("worker.pid", String(process.pid)); net.createServer().listen("control.sock"); setInterval(() => fs.appendFileSync("log", "tick"), 300)'`;

/** Stops the task's process group, as TaskStop does, and waits until the survivor has gone or `waitMs` has passed. */
async function stopTask(agent, { command, waitMs, isRetried }) {
  agent.init();
  const { id, pid } = agent.task(command);
  await agent.shell('timeout 60 sh -c "until [ -s worker.pid ]; do sleep 0.1; done"; sleep 1; cp worker.pid first.pid');
  agent.emit({ type: 'system', subtype: 'task_notification', task_id: id, status: 'stopped' });
  process.kill(-pid, 'SIGKILL');
  const retry = isRetried && agent.task(command);
  await agent.shell(`timeout ${waitMs / 1000} tail -s 0.2 --pid "$(cat first.pid)" -f /dev/null || touch survived`);
  if (retry) process.kill(-retry.pid, 'SIGKILL');
  await retry.ended;
  agent.finish('The job is done.');
}

describe.skipIf(process.platform !== 'linux').concurrent('a process that survives its stopped task', () => {
  test.for([
    ['a worker', { command: `setsid -f ${WORKER}; sleep 300` }],
    ['a nohup worker that the retry duplicates', { command: `nohup setsid -f ${WORKER}; sleep 300`, isRetried: true }],
  ])('is stopped: %s', async ([, data], context) => {
    const run = await runScripted(context, '--on-stuck kill', stopTask, { data: { ...data, waitMs: 60_000 } });
    context.expect(run.read('survived')).toBeUndefined();
    context.expect(run.stderr).toMatch(/kept working after task \w+ was stopped/);
  });

  test.for([
    ['a daemon with a socket', `setsid -f ${BUSY_SERVER}; sleep 300`],
    ['an idle daemon', "setsid -f sh -c 'echo $$ > worker.pid; exec sleep 300'; sleep 300"],
    ['a job under nohup', `nohup setsid -f ${WORKER}; sleep 300`],
    ['a job whose log the task followed', `touch objects.log; setsid -f ${WORKER}; tail -f objects.log`],
  ])('is left alone while the job goes on: %s', async ([, command], context) => {
    const data = { command, waitMs: 8000 };
    const run = await runScripted(context, '--on-stuck kill --max-wait 1s', stopTask, { data });
    context.expect(run.read('survived')).toBe('');
  });
});
