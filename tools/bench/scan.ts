import { execFileSync } from 'node:child_process';
import { appendFileSync, existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { tryParseJson } from '../../src/input/parse-json.js';
import { LOG_FORMATS } from '../../test/input/log-formats.js';
import { type CorpusFile, copySessions, createCorpus } from './corpus.js';
import {
  type BenchmarkRun,
  CACHE_DIRECTORY,
  compareRuns,
  describeCost,
  measurePeakMemory,
  printAgainstTarget,
  printResult,
  STUCKWATCH_ARGV,
} from './measure.js';
import { generateSessionText } from './session-log.js';

const CCUSAGE = 'ccusage@20.0.24';
/** The sessions may have any verdict. */
const SCAN_EXIT_CODES = [0, 1];
const CHANGED_FILE_PERIOD = 20;
/** A file is cached only once its last change is older than a tick of the file system's clock. */
const CLOCK_TICK_MS = 50;

export const createScanRun = (...args: string[]): BenchmarkRun => ({
  argv: [...STUCKWATCH_ARGV, 'scan', ...args],
  exitCodes: SCAN_EXIT_CODES,
});

export function benchmarkScanSpeed(sessionDirectory: string) {
  using corpus = createCorpus(copySessions(sessionDirectory, 180));
  const { home, directory, paths, mb } = corpus;
  const scanRun = { ...createScanRun(directory), home };
  let roundIndex = 0;
  // Other files in each round, as they differ much in size.
  function changeFiles() {
    const offset = roundIndex++ % CHANGED_FILE_PERIOD;
    for (const [index, path] of paths.entries()) if (index % CHANGED_FILE_PERIOD === offset) appendFileSync(path, '\n');
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, CLOCK_TICK_MS);
  }
  const costs = compareRuns(
    {
      [CCUSAGE]: { argv: [installCcusage(), 'claude', 'daily', '--offline', '--json'], home },
      cold: { ...scanRun, prepare: () => rmSync(join(home, '.cache'), { recursive: true, force: true }) },
      'nothing changed': scanRun,
      '5% of the files changed': { ...scanRun, prepare: changeFiles },
    },
    9,
  );
  printResult('input', `${mb.toFixed(0)} MB in ${paths.length} files`);
  printResult(CCUSAGE, describeCost(costs[CCUSAGE]));
  for (const [name, target] of [
    ['nothing changed', { required: 0.25, goal: 0.1 }],
    ['5% of the files changed', { required: 0.5, goal: 0.3 }],
    ['cold', { required: 3, goal: 2 }],
  ] as const) {
    printResult(name, describeCost(costs[name]));
    printAgainstTarget('  CPU against ccusage', costs[name].cpuMs / costs[CCUSAGE].cpuMs, '×', target);
  }
}

export function benchmarkLogForms(sessionDirectory: string) {
  const createFormCorpus = (form: string) =>
    createCorpus(
      copySessions(sessionDirectory, 40).map(([name, text]) => [
        name,
        LOG_FORMATS[form]?.(removeInvalidLines(text)) ?? '',
      ]),
    );
  using plain = createFormCorpus('jsonl');
  for (const form of ['prefixed', 'pretty', 'pretty and prefixed', 'pretty in docker compose']) {
    using saved = createFormCorpus(form);
    const costs = compareRuns(
      { plain: createScanRun('--no-cache', plain.directory), saved: createScanRun('--no-cache', saved.directory) },
      1,
    );
    printResult(form, `${saved.mb.toFixed(0)} MB: ${describeCost(costs.saved)}; JSONL: ${describeCost(costs.plain)}`);
    const rate = saved.mb / costs.saved.cpuMs / (plain.mb / costs.plain.cpuMs);
    printAgainstTarget('  bytes per CPU second against JSONL', rate, '×', { required: 0.25, goal: 0.5, atLeast: true });
  }
}

/** Real files have broken records, which cannot be reformatted. */
const removeInvalidLines = (text: string): string =>
  text.replace(/[^\n]+/g, (line) => (tryParseJson(line) === undefined ? '' : line));

export function benchmarkScanMemory(sessionDirectory: string) {
  function* generateSmallSessions(): Generator<CorpusFile> {
    for (let seed = 0; seed < 10_000; seed++) yield [`${seed}.jsonl`, generateSessionText(seed, 5000)];
  }
  const inputs: Record<string, Iterable<CorpusFile>> = {
    'one 2 GB log': copySessions(sessionDirectory, 2000).map(([, text]) => ['all.jsonl', text]),
    '10,000 generated files': generateSmallSessions(),
  };
  for (const [name, files] of Object.entries(inputs)) {
    using corpus = createCorpus(files);
    // The second scan reads the cache that the first wrote.
    for (const [label, format] of [
      ['cold, as text', 'text'],
      ['repeat, as JSON', 'json'],
    ] as const) {
      const cost = measurePeakMemory({ ...createScanRun('--format', format, corpus.directory), home: corpus.home });
      printResult(`${name}, ${label}`, `${corpus.mb.toFixed(0)} MB: ${describeCost(cost)}`);
      printAgainstTarget('  peak memory', cost.peakMb, ' MB', { required: 200 });
    }
  }
}

/** Returns the path of the native binary, bypassing the package's Node launcher. */
function installCcusage() {
  const prefix = join(CACHE_DIRECTORY, CCUSAGE);
  const program = join(prefix, `node_modules/@ccusage/ccusage-${process.platform}-${process.arch}/bin/ccusage`);
  if (!existsSync(program)) {
    execFileSync('npm', ['install', '--prefix', prefix, '--ignore-scripts', '--no-audit', '--no-fund', CCUSAGE]);
    execFileSync('chmod', ['+x', program]);
  }
  return program;
}
