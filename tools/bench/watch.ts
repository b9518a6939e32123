import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { readProcess } from '../../src/process/table.js';
import { CLI, waitUntil } from '../../test/support/cli.js';
import { appendToLog, createClaudeLogBuilder, DAY } from '../../test/watch/support.js';
import { CACHE_DIRECTORY, createIsolatedEnv, getPercentile, printAgainstTarget, printResult } from './measure.js';

const OLD_LOG_COUNT = 10_000;
const LIVE_LOG_COUNT = 20;
const MAX_WAIT_MS = 3000;
/** Long enough to include several directory scans. */
const IDLE_MS = 120_000;

/** Benchmarks `watch` on a Claude Code layout: 200 projects, and a subagent directory beside every fifth log. */
export async function benchmarkWatch() {
  mkdirSync(CACHE_DIRECTORY, { recursive: true });
  const home = mkdtempSync(join(CACHE_DIRECTORY, 'watch-'));
  const getLogPath = (n: number, name: string) => join(home, '.claude/projects', `project-${n % 200}`, `${name}.jsonl`);
  for (let n = 0; n < OLD_LOG_COUNT; n++) {
    appendToLog(
      getLogPath(n, `old-${n}`),
      createClaudeLogBuilder(`old-${n}`, { agoMs: DAY }).createStuckSession(),
      DAY,
    );
    if (n % 5 === 0) mkdirSync(getLogPath(n, `old-${n}`).replace('.jsonl', '/subagents'), { recursive: true });
  }
  execFileSync('sync');

  const args = [CLI, 'watch', '--format', 'ndjson', '--max-wait', `${MAX_WAIT_MS}ms`];
  const startedAt = performance.now();
  const child = spawn(process.execPath, args, { env: createIsolatedEnv(home) });
  const pid = child.pid as number;
  const reportedAt = new Map<string, number>();
  createInterface(child.stdout).on('line', (line) => {
    const { rule, sessionId } = JSON.parse(line);
    if (rule === 'stuck-watch') reportedAt.set(sessionId, performance.now());
  });
  const cpuMs = () => readProcess(pid)?.cpuMs as number;
  async function measureCpuPercent(ms: number) {
    const before = cpuMs();
    await sleep(ms);
    return (100 * (cpuMs() - before)) / ms;
  }
  try {
    await once(child.stderr, 'data');
    const readyMs = Math.round(performance.now() - startedAt);
    await sleep(15_000);
    printResult(
      `start on ${OLD_LOG_COUNT} old logs`,
      `ready in ${readyMs} ms, ${cpuMs()} ms of CPU, ${reportedAt.size} alerts`,
    );
    printAgainstTarget('idle', await measureCpuPercent(IDLE_MS), '% of a core', { required: 1 });
    printResult('memory', `${Math.round((readProcess(pid)?.rssBytes as number) / 2 ** 20)} MB`);
    if (process.platform === 'linux') printResult('inotify watches', `${countInotifyWatches(pid)}`);

    const writtenAt = new Map<string, number>();
    for (let n = 0; n < LIVE_LOG_COUNT; n++) {
      // New logs, and old ones that are resumed.
      const name = n % 2 === 0 ? `new-${n}` : `old-${n}`;
      appendToLog(
        getLogPath(n, name),
        createClaudeLogBuilder(name, { agoMs: 0 }).createTaskEnd() +
          createClaudeLogBuilder(name, { agoMs: 0 }).createStuckSession('b2'),
      );
      writtenAt.set(name, performance.now());
      await sleep(330);
    }
    await waitUntil(() => reportedAt.size === LIVE_LOG_COUNT, 60_000);
    const latenciesMs = [...writtenAt].map(([name, at]) => (reportedAt.get(name) as number) - at - MAX_WAIT_MS);
    printResult(
      'after a deadline, least and median',
      [0, 50].map((rank) => `${Math.round(getPercentile(latenciesMs, rank))} ms`).join(', '),
    );
    printAgainstTarget(`after a deadline, worst of ${LIVE_LOG_COUNT}`, Math.max(...latenciesMs), ' ms', {
      required: 1000,
    });
    printResult(
      `with ${LIVE_LOG_COUNT} sessions waiting`,
      `${(await measureCpuPercent(30_000)).toFixed(2)}% of a core`,
    );
  } finally {
    child.kill();
    rmSync(home, { recursive: true });
  }
}

function countInotifyWatches(pid: number) {
  const details = readdirSync(`/proc/${pid}/fdinfo`).map((fd) => readFileSync(`/proc/${pid}/fdinfo/${fd}`, 'utf8'));
  return details.join('').match(/^inotify /gm)?.length ?? 0;
}
