// npm run bench -- [SESSION_DIRECTORY] [NAME…]: times the built package. See docs/figures.md.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { cpus } from 'node:os';
import { resolve } from 'node:path';
import { ROOT } from '../../test/support/cli.js';
import { benchmarkCommands, benchmarkHook, benchmarkLibrary } from './calls.js';
import { benchmarkJobs } from './jobs.js';
import { benchmarkLargeInputs } from './large-inputs.js';
import { benchmarkRun } from './run.js';
import { benchmarkLogForms, benchmarkScanMemory, benchmarkScanSpeed } from './scan.js';
import { benchmarkWatch } from './watch.js';

/** These read real Claude Code session files: a scan of generated ones is about twice as fast. */
const SESSION_BENCHMARKS = {
  scan: benchmarkScanSpeed,
  forms: benchmarkLogForms,
  memory: benchmarkScanMemory,
  large: benchmarkLargeInputs,
};
const BENCHMARKS: Record<string, (sessionDirectory: string) => unknown> = {
  ...SESSION_BENCHMARKS,
  hook: benchmarkHook,
  run: benchmarkRun,
  watch: benchmarkWatch,
  jobs: benchmarkJobs,
  commands: benchmarkCommands,
  library: benchmarkLibrary,
};

const { names: selectedNames, paths = [] } = Object.groupBy(process.argv.slice(2), (argument) =>
  Object.hasOwn(BENCHMARKS, argument) ? 'names' : 'paths',
);
const names = selectedNames ?? Object.keys(BENCHMARKS);
// npm runs a script in the package's directory.
const sessionDirectory = paths[0] && resolve(process.env.INIT_CWD ?? '', paths[0]);
if (paths.length > 1 || (sessionDirectory && !existsSync(sessionDirectory))) {
  console.error(`Expected one directory and any of ${Object.keys(BENCHMARKS).join(', ')}; got ${paths.join(', ')}`);
  process.exitCode = 2;
} else {
  execFileSync(process.execPath, ['.ci/build.mjs'], { cwd: ROOT, stdio: 'inherit' });
  console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}`);
  for (const name of names) {
    console.log(name);
    if (!sessionDirectory && Object.hasOwn(SESSION_BENCHMARKS, name))
      console.log('  skipped: pass a directory of Claude Code session files, such as ~/.claude/projects');
    else await BENCHMARKS[name]?.(sessionDirectory ?? '');
  }
}
