import { describe, test } from 'vitest';
import { CLEAN_OUTCOME, runScripted, startScripted } from './scripted.js';

const KILL = '--on-stuck kill';
const LISTEN = 'net.createServer((socket) => socket.resume()).listen(0, "127.0.0.1")';
const FINISH = 'fs.writeFileSync("ok", ""); process.exit(0)';
const HTTP_SERVER = 'python3 -m http.server 0 --bind 127.0.0.1';
const ENDLESS_WRITER = `node -e 'setInterval(() => fs.appendFileSync("rows", "x"), 200)'`;

const createJob = (source, durationMs = 7000) => `node -e '${source}; setTimeout(() => { ${FINISH} }, ${durationMs})'`;
const detach = (command) => `nohup ${command} >/dev/null 2>&1 &`;

async function runCommandAndExit(agent, { command, files = {}, message = 'All done.', pipes }) {
  for (const [name, text] of Object.entries(files)) agent.writeFileSync(name, text, { mode: 0o755 });
  agent.init();
  await agent.shell(command, { pipes });
  agent.finish(message);
}

async function runTaskPastFinalMessage(agent, { command, message = 'All done.' }) {
  agent.init();
  const { ended } = agent.task(command);
  agent.finish(message);
  await ended;
  agent.init();
  agent.finish('All done.');
}

async function expectCompletion(context, options, script, data) {
  const run = await runScripted(context, options, script, { data });
  context.expect([run.outcome, run.read('ok')]).toEqual([CLEAN_OUTCOME, '']);
}

describe.concurrent('healthy work at default limits', () => {
  test.for([
    ['writes one byte every 3 s', createJob(`${LISTEN}; setInterval(() => fs.appendFileSync("rows", "x"), 3000)`)],
    ['is silent for 7 s', createJob(LISTEN)],
    ['is a script in a sleep', `node -e '${LISTEN}' & sleep 7; kill $!; touch ok`],
    ['precedes a server', `${createJob(LISTEN)} && test -e missing && ${HTTP_SERVER}; true`],
    [
      'progresses for longer than the allowed pause',
      createJob(`${LISTEN}; setInterval(() => fs.appendFileSync("rows", "12345"), 6000)`, 26_000),
    ],
  ])('a task with a port that %s finishes', ([, command], context) =>
    expectCompletion(context, KILL, runTaskPastFinalMessage, { command }),
  );

  test.for([
    [
      'a script that sleeps between steps',
      { command: detach('./backup.sh'), files: { 'backup.sh': '#!/bin/sh\nfor n in 1 2; do sleep 3; done; touch ok' } },
    ],
    ['one long sleep before the work', { command: detach(`sh -c 'sleep 24; touch ok'`) }],
    ['a silent program', { command: detach(createJob('')) }],
    ['a job with a metrics port', { command: `setsid -f ${createJob(LISTEN)} >/dev/null 2>&1` }],
    ['a subshell', { command: '(sleep 2; sleep 2; touch ok) >/dev/null 2>&1 &' }],
    [
      'a pipeline',
      { command: `(for n in 1 2 3 4; do echo $n; sleep 1; done) | gzip | sh -c 'cat > dump.gz; touch ok' &` },
    ],
    [
      'a program that detaches itself',
      {
        command: `node -e 'child_process.spawn("sh", ["upload.sh"], { detached: true, stdio: "ignore" }).unref()'`,
        files: { 'upload.sh': createJob('setInterval(() => fs.appendFileSync("sent", "x"), 500)') },
      },
    ],
    [
      'a test script with its own server',
      {
        command: detach('sh e2e.sh'),
        files: { 'e2e.sh': `${HTTP_SERVER} &\nsleep 5\nkill $! && wait; touch ok` },
      },
    ],
    [
      'a job that needs a separately started server',
      { command: `${detach(HTTP_SERVER)} echo $! > pid; ${detach(`sh -c 'sleep 5; kill $(cat pid) && touch ok'`)}` },
    ],
    [
      'the work after a loop that has ended',
      { command: `(until [ -d . ]; do sleep 1; done; ${createJob('')}) >/dev/null 2>&1 &` },
    ],
    [
      'a loop whose producer is still working',
      {
        command: `${detach(`sh -c 'sleep 4; touch built'`)} ${detach(`sh -c 'until [ -e built ]; do sleep 0.2; done; touch ok'`)}`,
      },
    ],
    [
      'a script that sleeps after its loop has ended',
      {
        command: detach('sh deploy.sh'),
        files: { 'deploy.sh': 'until [ -d . ]; do sleep 1; done\nfor host in a b; do sleep 3; done\ntouch ok' },
      },
    ],
    ['a quiet job that holds the pipes of its call', { command: `${createJob('')} &`, pipes: true }],
  ])('%s finishes after its command has returned', ([, data], context) =>
    expectCompletion(context, KILL, runCommandAndExit, data),
  );

  test('a detached job with a port finishes while the agent is slow to exit', (context) =>
    expectCompletion(
      context,
      KILL,
      async (agent, { command }) => {
        agent.init();
        await agent.shell(command);
        agent.finish('All done.');
        await agent.sleep(7000);
      },
      { command: detach(createJob(LISTEN, 8000)) },
    ));

  test.for([
    'I left the dev server running so that you can try it.',
    'Done. The preview is now available at http://localhost:8000.',
    'Fertig. Der Server läuft weiter auf Port 8000.',
  ])('a server is spared and listed after "%s"', async (message, context) => {
    const data = { command: detach(HTTP_SERVER), message };
    const run = await runScripted(context, KILL, runCommandAndExit, { data });
    context.expect(run.outcome).toEqual({ ...CLEAN_OUTCOME, left: 1 });
    context.expect(run.report.run.spared.map(({ pid }) => pid)).toEqual([run.left()[0].pid]);
  });

  test.for([
    'The upload continues in the background and will finish on its own.',
    'The fix is committed. I left the export running detached, as you asked.',
  ])('a silent finite job is spared after "%s"', async (message, context) => {
    const data = { command: detach('node -e "setTimeout(() => {}, 600000)"'), message };
    const run = await runScripted(context, KILL, runCommandAndExit, { data });
    context.expect(run.outcome).toEqual({ ...CLEAN_OUTCOME, left: 1 });
  });

  test('a task that was left on purpose outlives the agent', async (context) => {
    const data = { command: HTTP_SERVER, message: 'Done. I left the server running for you.' };
    const run = await runScripted(context, KILL, runTaskPastFinalMessage, { data });
    context.expect(run.outcome).toMatchObject({ code: 0, actions: ['end-run orphaned-task'], left: 1 });
    context.expect(run.report.run.spared[0].command).toContain('http.server');
  });
});

describe.concurrent('calls that are silent past --stall-timeout', () => {
  const OPTIONS = `${KILL} --stall-timeout 4s`;

  test.for([
    ['writes a file', 'setInterval(() => fs.appendFileSync("frames", "x"), 1000)'],
    ['sends progress notifications', 'setInterval(() => console.log("{}"), 1000)'],
    ['only computes', 'setImmediate(() => { for (const end = Date.now() + 8000; Date.now() < end; ); })'],
  ])('an MCP server that %s is working', ([, work], context) =>
    expectCompletion(
      context,
      OPTIONS,
      async (agent, { source }) => {
        const server = agent.spawn('node', ['-e', source]);
        await new Promise((resolve) => server.stdout.once('data', resolve));
        agent.init();
        await agent.sleep(2000);
        const answer = agent.call('mcp__media__render', {});
        server.stdin.write('render\n');
        await new Promise((resolve) => server.once('exit', resolve));
        answer('rendered');
        agent.finish('All done.');
      },
      { source: `console.log(); process.stdin.once("data", () => { ${work}; setTimeout(() => { ${FINISH} }, 8000) })` },
    ),
  );

  test("a subagent's announced retry is waited for", (context) =>
    expectCompletion(context, OPTIONS, async (agent) => {
      agent.init();
      const answer = agent.call('Agent', { description: 'Review' });
      agent.emit({ type: 'tool_progress', tool_name: 'Agent', subagent_retry: { attempt: 1, retry_delay_ms: 8000 } });
      await agent.sleep(8000);
      answer('reviewed');
      agent.writeFileSync('ok', '');
      agent.finish('All done.');
    }));

  test('an agent that has succeeded and does not exit is ended with status 0', async (context) => {
    const run = await runScripted(context, OPTIONS, (agent) => {
      agent.init();
      agent.finish('All done.');
      return agent.forever();
    });
    context.expect(run.outcome).toEqual({ code: 0, verdict: 'leftovers', actions: ['end-run stalled'], left: 0 });
  });
});

describe.concurrent('final cleanup', () => {
  test.for([
    ['a server', HTTP_SERVER, 'I fixed the server and all tests pass.'],
    ['a server that is said to be stopped', HTTP_SERVER, 'I stopped the server, so nothing is left running.'],
    ['a server that was only used', HTTP_SERVER, 'I started the server in the background and the smoke test passed.'],
    ['a loop', `sh -c 'while true; do date >> log; sleep 1; done'`, 'All done.'],
    ['a follower', 'tail -f /dev/null', 'Done. I left the dev server running.'],
  ])('stops %s without waiting for --max-wait', async ([, command, message], context) => {
    const run = await runScripted(context, KILL, runCommandAndExit, { data: { command: detach(command), message } });
    context.expect(run.outcome).toMatchObject({ code: 0, verdict: 'leftovers', left: 0 });
  });

  test('exits 75 if it stops progressing work at --max-wait', async (context) => {
    const data = { command: detach(ENDLESS_WRITER) };
    const run = await runScripted(context, `${KILL} --max-wait 4s`, runCommandAndExit, { data });
    context.expect(run.outcome).toMatchObject({ code: 75, left: 0 });
  });

  test('exits 75 if it stops a finite task at --max-work', async (context) => {
    const data = { command: ENDLESS_WRITER };
    const run = await runScripted(context, `${KILL} --max-work 3s`, runTaskPastFinalMessage, { data });
    context.expect(run.outcome).toMatchObject({ code: 75, left: 0 });
  });

  test('SIGTERM ends the wait', async (context) => {
    const run = startScripted(context, KILL, runCommandAndExit, { data: { command: detach(ENDLESS_WRITER) } });
    await context.expect.poll(() => run.output.stderr, { timeout: 60_000 }).toContain('may finish its work');
    run.child.kill('SIGTERM');
    context.expect((await run.done).outcome).toMatchObject({ code: 75, left: 0 });
  });

  test('detached work finishes before a stalled agent is resumed', async (context) => {
    const script = async (agent, { command }) => {
      agent.init();
      if (agent.resumed) {
        await agent.shell('cp ok seen-on-resume');
        return agent.finish('All done.');
      }
      await agent.shell(command);
      return agent.forever();
    };
    const data = { command: detach(createJob('', 9000)) };
    const run = await runScripted(context, '--on-stuck restart --stall-timeout 4s', script, { data });
    context.expect([run.code, run.read('seen-on-resume')]).toEqual([0, '']);
  });
});
