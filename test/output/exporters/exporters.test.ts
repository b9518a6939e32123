import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parseAddress } from '../../../src/output/exporters/metrics-server.js';
import { Webhook } from '../../../src/output/exporters/webhook.js';
import { createTaskStoppedOutcome, runScripted, startScripted } from '../../run/scripted.js';
import { createTempDirectory, runCli, waitUntil } from '../../support/cli.js';
import { appendToLog, createClaudeLogBuilder, parseMetric, startWatch } from '../../watch/support.js';
import { startReceiver } from '../delivery/receiver.js';

const unboundedWaitScript = (agent) => agent.init() && agent.waitFor('until [ -e done ]; do sleep 0.2; done');
const SECRET = `ghp_${'a1B2'.repeat(9)}`;
const LOOP_WITH_SECRET = `until [ -e ${SECRET} ]; do sleep 0.2; done`;

describe('--metrics', () => {
  test.for([
    ['9464', '127.0.0.1'],
    [':9464', '127.0.0.1'],
    ['0.0.0.0:9464', '0.0.0.0'],
    ['[::1]:9464', '::1'],
  ])('%s means %s', ([text, host]) => expect(parseAddress(text)).toEqual({ host, port: 9464 }));

  test.for(['', 'localhost', '::1', ':70000', 'http://localhost:1'])('"%s" is refused', (text) =>
    expect(() => parseAddress(text)).toThrow('not an address'),
  );

  test('exposes a fixed set of series, and counters persist after their sessions end', async (context) => {
    const directory = createTempDirectory();
    const watch = await startWatch(context, [directory, '--max-wait', '1s', '--metrics', ':0']);
    const series = async () => (await (await fetch(watch.metricsUrl)).text()).replace(/ [\d.]+$/gm, '');
    const initialSeries = await series();
    appendToLog(join(directory, 'secret-name.jsonl'), createClaudeLogBuilder('secret-id').createStuckSession());
    await watch.waitForEvent({ rule: 'stuck-watch' });
    expect(await series()).toBe(initialSeries);
    const lost = await watch.fetchMetric('lost_seconds_total');
    expect(lost).toBeGreaterThanOrEqual(1);
    rmSync(join(directory, 'secret-name.jsonl'));
    await waitUntil(async () => (await watch.fetchMetric('sessions{verdict="stuck"}')) === 0);
    expect(await watch.fetchMetric('lost_seconds_total')).toBeGreaterThanOrEqual(lost);
    expect(await watch.fetchMetric('findings_total{rule="stuck-watch"}')).toBe(1);

    expect((await fetch(new URL('/', watch.metricsUrl))).status).toBe(404);
    const second = await runCli(['watch', directory, '--metrics', new URL(watch.metricsUrl).host]);
    expect(second).toMatchObject({ code: 2, stderr: expect.stringContaining('EADDRINUSE') });
  });
});

test('watch --metrics-file shows no session once watch has ended, and keeps its counters', async (context) => {
  const [log, file] = [join(createTempDirectory(), 'run.jsonl'), join(createTempDirectory(), 'w.prom')];
  appendToLog(log, createClaudeLogBuilder('s').createStuckSession());
  const watch = await startWatch(context, [log, '--max-wait', '1s', '--metrics-file', file]);
  const metric = (series) => parseMetric(readFileSync(file, 'utf8'), series.replace('{', '{name="w",'));
  await waitUntil(() => metric('sessions{verdict="stuck"}') === 1);
  watch.child.kill();
  await watch.done;
  expect(['sessions{verdict="stuck"}', 'findings_total{rule="stuck-watch"}'].map(metric)).toEqual([0, 1]);
});

describe('run --metrics-file', () => {
  test('is updated during the run, and ends with the verdict', async (context) => {
    const run = startScripted(context, '--max-wait 1s --metrics-file nightly.prom', unboundedWaitScript);
    const metric = (series) => parseMetric(run.read('nightly.prom') ?? '', series.replace('{', '{name="nightly",'));
    await waitUntil(() => metric('sessions{verdict="stuck"}') === 1);
    expect(metric('live_tasks{bound="none"}')).toBe(1);
    appendToLog(join(run.cwd, 'done'), '');
    expect((await run.done).code).toBe(0);
    const after = ['sessions{verdict="stuck"}', 'sessions{verdict="clean"}', 'findings_total{rule="stuck-watch"}'];
    expect(after.map(metric)).toEqual([0, 1, 1]);
    expect(readdirSync(run.cwd).filter((name) => name.startsWith('nightly'))).toEqual(['nightly.prom']);
  });

  test.for([
    ['--metrics-file', '.'],
    ['--metrics-file', 'no-such-directory/run.prom'],
    ['--webhook', 'ftp://localhost/'],
  ])('an invalid %s stops the run before it starts', async (option) => {
    const result = await runCli(['run', ...option, '--', 'echo', 'ran'], { cwd: createTempDirectory() });
    expect(result).toMatchObject({ code: 125, stdout: '', stderr: expect.stringContaining(option[0]) });
  });
});

describe('--webhook', () => {
  test('run posts what --events writes, in order, with a retry and no secret', async (context) => {
    const { url, requests } = await startReceiver(503, 200);
    const options = `--on-stuck kill --max-wait 1s --events events.ndjson --webhook ${url}`;
    const run = await runScripted(context, options, (agent, loop) => agent.init() && agent.waitFor(loop), {
      data: LOOP_WITH_SECRET,
    });
    expect(run.outcome).toEqual(createTaskStoppedOutcome('stuck-watch'));
    const written = run.read('events.ndjson').trim().split('\n');
    expect(written).toHaveLength(3);
    expect(written.join()).not.toContain(SECRET);
    expect(requests.slice(1).map(({ body }) => body)).toEqual(
      written.map((line) => ({ ...JSON.parse(line), host: hostname() })),
    );
  });

  test('a receiver that hangs neither fails nor blocks the run, and its path is not printed', async (context) => {
    const { url } = await startReceiver('hang');
    const options = `--on-stuck kill --max-wait 1s --metrics-file m.prom --webhook ${url}/token`;
    const run = await runScripted(context, options, unboundedWaitScript);
    expect(run.outcome).toEqual(createTaskStoppedOutcome('stuck-watch'));
    expect(run.stderr.match(/was not delivered/g)).toHaveLength(1);
    expect(run.stderr).not.toContain('/token');
    expect(parseMetric(run.read('m.prom'), 'webhook_failures_total{name="m"}')).toBe(3);
  });

  test('watch posts its findings with their file, and no secret', async (context) => {
    const { url, requests } = await startReceiver();
    const file = join(createTempDirectory(), 'run.jsonl');
    appendToLog(file, createClaudeLogBuilder('s').createStuckSession('b1', LOOP_WITH_SECRET));
    const watch = await startWatch(context, [file, '--max-wait', '1s', '--webhook', url]);
    const finding = await watch.waitForEvent({ rule: 'stuck-watch', file });
    watch.child.kill();
    await watch.done;
    expect(requests.map(({ body }) => body)).toEqual([{ ...finding, host: hostname() }]);
    expect(JSON.stringify(finding)).not.toContain(SECRET);
  });

  test('makes one attempt per event while the receiver is down', async () => {
    const { url, requests } = await startReceiver(503, 503, 503, 503, 200, 503, 200);
    const webhook = new Webhook(new URL(url), () => {});
    for (const sessionId of 'abcd') webhook.send({ event: 'action', sessionId, action: {} });
    await waitUntil(() => requests.length === 7);
    expect(requests.map(({ body }) => body.sessionId).join('')).toBe('aaabcdd');
  });

  test('queue overflow keeps the newest events, and counts the rest as lost', async () => {
    const { url, requests } = await startReceiver();
    let lost = 0;
    const webhook = new Webhook(new URL(url), () => lost++);
    for (let n = 1; n <= 1000; n++) webhook.send({ event: 'action', sessionId: `${n}`, action: {} });
    await waitUntil(() => requests.length + lost === 1000);
    expect([requests.length, requests.at(-1).body.sessionId]).toEqual([201, '1000']);
  });
});
