import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import {
  CACHE_DIRECTORY,
  type Cost,
  compareRuns,
  createIsolatedEnv,
  describeCost,
  getPercentile,
  printAgainstTarget,
  printResult,
  runOnce,
  STUCKWATCH_ARGV,
} from './measure.js';

const ROUND_COUNT = 15;
const JOB_COUNT = 1000;

export function benchmarkJobs() {
  mkdirSync(CACHE_DIRECTORY, { recursive: true });
  const home = mkdtempSync(join(CACHE_DIRECTORY, 'jobs-'));
  const createJobRun = (...args: string[]) => ({ argv: [...STUCKWATCH_ARGV, 'job', ...args], home });
  const runJson = (...args: string[]) =>
    JSON.parse(
      execFileSync(process.execPath, [...createJobRun(...args).argv.slice(1), '--json'], {
        cwd: CACHE_DIRECTORY,
        env: createIsolatedEnv(home),
        encoding: 'utf8',
        maxBuffer: 2 ** 26,
      }),
    );
  try {
    const starts = Array.from({ length: ROUND_COUNT }, () => {
      const cost = runOnce(createJobRun('start', 'quick', '--', 'true'));
      runOnce(createJobRun('poll', 'quick'));
      return cost;
    });
    const getMedian = (key: keyof Cost) =>
      getPercentile(
        starts.map((cost) => cost[key]),
        50,
      );
    printCost('job start', { wallMs: getMedian('wallMs'), cpuMs: getMedian('cpuMs') }, 300);

    runOnce(createJobRun('start', 'busy', '--', 'sh', '-c', 'seq 100000; sleep 120'));
    const { status, node } = compareRuns(
      { node: { argv: [process.execPath, '-e', '0'] }, status: createJobRun('status', 'busy') },
      ROUND_COUNT,
    );
    runOnce(createJobRun('stop', 'busy'));
    printCost('job status, of a running job', status, 300);
    printResult('node -e 0', describeCost(node));

    copyJob(dirname(runJson('status', 'quick').log.path), JOB_COUNT - 2);
    if (runJson('list').jobs.length !== JOB_COUNT) throw new Error(`job list does not show ${JOB_COUNT} jobs`);
    const { list } = compareRuns({ list: createJobRun('list') }, ROUND_COUNT);
    printCost(`job list, of ${JOB_COUNT} jobs`, list, 1000);

    runOnce(
      createJobRun(
        'start',
        'flood',
        '--',
        'sh',
        '-c',
        "yes 'a line of an ordinary build log, some sixty characters long' | head -c 500000000",
      ),
    );
    const { log, elapsedMs } = runJson('poll', 'flood', '--wait', '10m');
    printResult('output through a runner', `${(log.bytes / elapsedMs / 1000).toFixed(0)} MB/s`);
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}

function printCost(label: string, cost: Cost, required: number) {
  printAgainstTarget(label, cost.wallMs, ' ms', { required });
  printResult('', describeCost(cost));
}

function copyJob(directory: string, copyCount: number) {
  const state = JSON.parse(readFileSync(join(directory, 'state.json'), 'utf8'));
  for (let index = 0; index < copyCount; index++) {
    const [name, id] = [`copy${index}`, randomUUID()];
    const copy = join(directory, '../..', name, id);
    cpSync(directory, copy, { recursive: true });
    writeFileSync(join(copy, 'state.json'), JSON.stringify({ ...state, name, id }));
  }
}
