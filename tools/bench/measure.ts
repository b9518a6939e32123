import { spawnSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { CLI, ROOT } from '../../test/support/cli.js';

/** Installed programs are kept here between runs. */
export const CACHE_DIRECTORY = join(ROOT, '.cache/bench');
export const STUCKWATCH_ARGV = [process.execPath, CLI];

/** Inherits only PATH, so that no program finds real transcripts, settings or keys. */
export function createIsolatedEnv(home = join(CACHE_DIRECTORY, 'home')) {
  for (const directory of [CACHE_DIRECTORY, home]) mkdirSync(directory, { recursive: true });
  return { PATH: process.env.PATH, HOME: home };
}

export interface BenchmarkRun {
  argv: string[];
  home?: string;
  input?: string;
  /** Exit codes that count as success. */
  exitCodes?: number[];
  /** Called before each run, and not timed. */
  prepare?(): void;
}

export interface Cost {
  wallMs: number;
  /** User and system time, of all its threads and children. */
  cpuMs: number;
}

/** Returns the median cost of each of `runs`. They are interleaved, so that system load affects all equally. */
export function compareRuns<Name extends string>(runs: Record<Name, BenchmarkRun>, roundCount: number) {
  const names = Object.keys(runs) as Name[];
  const [, ...warmRounds] = Array.from({ length: roundCount + 1 }, () => names.map((name) => runOnce(runs[name])));
  const getMedian = (index: number, key: keyof Cost) =>
    getPercentile(
      warmRounds.map((round) => (round[index] as Cost)[key]),
      50,
    );
  const costs = names.map((name, index) => [
    name,
    { wallMs: getMedian(index, 'wallMs'), cpuMs: getMedian(index, 'cpuMs') },
  ]);
  return Object.fromEntries(costs) as Record<Name, Cost>;
}

export function runOnce({ argv, home, input, exitCodes = [0], prepare }: BenchmarkRun): Cost & { stderr: string } {
  prepare?.();
  const started = performance.now();
  const { status, stdout, stderr } = spawnSync('bash', ['-c', '"$@" >/dev/null; s=$?; times; exit $s', '-', ...argv], {
    env: createIsolatedEnv(home),
    cwd: CACHE_DIRECTORY,
    input,
    encoding: 'utf8',
  });
  const wallMs = performance.now() - started;
  if (!exitCodes.includes(status ?? -1)) throw new Error(`${argv.join(' ')} exited with ${status}: ${stderr}`);
  const children = [...stdout.matchAll(/(\d+)m([\d.]+)s/g)].slice(2);
  const cpuMs = children.reduce((sum, [, minutes, seconds]) => sum + Number(minutes) * 60e3 + Number(seconds) * 1e3, 0);
  return { wallMs, cpuMs, stderr };
}

/** Runs a Node program once, and adds its peak resident memory. */
export function measurePeakMemory(run: BenchmarkRun) {
  const probe = 'data:text/javascript,process.on("exit",()=>console.error("peak",process.resourceUsage().maxRSS))';
  const cost = runOnce({ ...run, argv: run.argv.toSpliced(1, 0, '--import', probe) });
  return { ...cost, peakMb: Number(/^peak (\d+)$/m.exec(cost.stderr)?.[1]) / 1024 };
}

export const getPercentile = (values: number[], rank: number) =>
  values.toSorted((a, b) => a - b)[Math.floor((values.length * rank) / 100)] as number;

export const describeCost = ({ wallMs, cpuMs }: Cost) => `${wallMs.toFixed(0)} ms, ${cpuMs.toFixed(0)} ms of CPU`;

export const printResult = (label: string, text: string) => console.log(`  ${label.padEnd(44)} ${text}`);

/** Prints `value` against `target.required` and the optional, stricter `target.goal`. */
export function printAgainstTarget(
  label: string,
  value: number,
  unit: string,
  target: { required: number; goal?: number; atLeast?: true },
) {
  const meets = (limit: number) => (target.atLeast ? value >= limit : value <= limit);
  const formatOutcome = (name: string, limit: number) => `${name} ${limit}${unit}: ${meets(limit) ? 'met' : 'MISSED'}`;
  const goal = target.goal === undefined ? '' : `; ${formatOutcome('goal', target.goal)}`;
  printResult(label, `${Number(value.toPrecision(3))}${unit}  (${formatOutcome('must', target.required)}${goal})`);
}
