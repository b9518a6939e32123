// Built as CommonJS (see .ci/build.mjs), so top-level await is unavailable.
import { loadCachedBundle } from '../storage/code-cache.js';

/** Commands that have a separate V8 code cache. */
const CACHED_COMMANDS = ['run', 'scan', 'check', 'job'];
const MIN_NODE_VERSION = 26;

void runCli(process.argv.slice(2));

async function runCli(argv: string[]): Promise<void> {
  // The hook runs before every shell call of an agent, so it bypasses the argument parser.
  if (argv.length === 1 && argv[0] === 'hook') {
    await (await import('../hooks/hook.js')).runHook();
    // The response was written synchronously, and a normal exit would first run garbage collection.
    process.exit();
  }
  // npm only warns about `engines`, and on an older Node the analysis would fail in the middle of a run.
  if (Number.parseInt(process.versions.node, 10) < MIN_NODE_VERSION) {
    console.error(`stuckwatch: needs Node ${MIN_NODE_VERSION} or later, and this is ${process.versions.node}`);
    process.exitCode = argv[0] === 'run' ? 125 : 2;
    return;
  }
  const cacheKey = CACHED_COMMANDS.find((name) => name === argv[0]) ?? 'other';
  const program = loadCachedBundle<typeof import('./main.js')>(`${import.meta.dirname}/main.cjs`, cacheKey);
  program.saveCodeCache((await program.exports.main(argv)) ? 1 : 0);
}
