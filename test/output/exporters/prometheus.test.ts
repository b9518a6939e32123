import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { renderMetrics } from '../../../src/output/report/metrics.js';
import { isProgramMissing } from '../../process/process-fixture.js';
import { createTempDirectory, ROOT, waitUntil } from '../../support/cli.js';
import { appendToLog, createClaudeLogBuilder, startWatch } from '../../watch/support.js';

const ALERT_RULES_PATH = join(ROOT, 'docs/fleet/alerts.yml');
const runPromtool = (args, input?) => execFileSync('promtool', args, { input, encoding: 'utf8' });

describe.skipIf(isProgramMissing('prometheus'))('with the real Prometheus', () => {
  test('the alert rules are valid, and fire when they should', () => {
    expect(runPromtool(['check', 'rules', ALERT_RULES_PATH])).toContain('4 rules found');
    expect(runPromtool(['test', 'rules', join(ROOT, 'test/output/exporters/alerts.test.yml')])).toContain('SUCCESS');
  });

  test('the metrics pass its linter, whatever their file is called', () => {
    const counters = { findings: new Map(), actions: new Map(), undeliveredCount: 0 };
    const text = renderMetrics({ verdicts: ['stuck'], tasks: ['none'], lostMs: 1500 }, counters, { name: 'a"\\\n' });
    expect(runPromtool(['check', 'metrics'], text)).toBe('');
  });

  test('metrics from two watchers aggregate and trigger the alerts', async (context) => {
    const directories = [createTempDirectory(), createTempDirectory()];
    const watchers = await Promise.all(
      directories.map((directory) => startWatch(context, [directory, '--max-wait', '1s', '--metrics', '0'])),
    );
    const targets = watchers.map(({ metricsUrl }) => new URL(metricsUrl).host);
    const query = await startPrometheus(context, targets);
    const querySum = async (series) => Number((await query(`sum(${series})`))[0]?.value[1]);
    await waitUntil(async () => (await querySum('up')) === 2, 60_000);
    expect(await querySum('stuckwatch_findings_total{rule="stuck-watch"}')).toBe(0);

    appendToLog(join(directories[0], 'a.jsonl'), createClaudeLogBuilder('a').createStuckSession());
    appendToLog(join(directories[1], 'b.jsonl'), createClaudeLogBuilder('b').createStuckSession());
    appendToLog(join(directories[1], 'c.jsonl'), createClaudeLogBuilder('c').createCleanSession());
    appendToLog(
      join(directories[1], 'd.jsonl'),
      createClaudeLogBuilder('d').createPrompt() + createClaudeLogBuilder('d').createWaitReply(),
    );
    await waitUntil(async () => (await query('ALERTS')).length === 3);
    const alerts = (await query('ALERTS')).map(
      ({ metric }) => `${metric.alertname} ${metric.alertstate} ${metric.instance}`,
    );
    expect(alerts.sort()).toEqual(
      [`AgentAbandonedItsWait firing ${targets[1]}`, ...targets.map((target) => `AgentStuck pending ${target}`)].sort(),
    );
    expect(await querySum('stuckwatch_findings_total{rule="stuck-watch"}')).toBe(2);
    expect(await querySum('stuckwatch_sessions{verdict="clean"}')).toBe(1);
    expect(await querySum('stuckwatch_live_tasks{bound="none"}')).toBe(2);
    expect(await querySum('stuckwatch_lost_seconds_total')).toBeGreaterThan(2);
  });
});

async function startPrometheus(context, targets) {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const address = `127.0.0.1:${(probe.address() as AddressInfo).port}`;
  await once(probe.close(), 'close');
  const cwd = createTempDirectory();
  const config = {
    global: { scrape_interval: '1s', evaluation_interval: '1s' },
    rule_files: [ALERT_RULES_PATH],
    scrape_configs: [{ job_name: 'stuckwatch', static_configs: [{ targets }] }],
  };
  writeFileSync(join(cwd, 'config.yml'), JSON.stringify(config));
  const args = ['--config.file=config.yml', '--storage.tsdb.path=data', `--web.listen-address=${address}`];
  const server = spawn('prometheus', args, { cwd, stdio: 'ignore' });
  const closed = once(server, 'close');
  context.onTestFinished(() => server.kill('SIGKILL') && closed);
  return (expression) =>
    fetch(`http://${address}/api/v1/query?query=${encodeURIComponent(expression)}`)
      .then(async (response) => (await response.json()).data.result)
      .catch(() => []);
}
