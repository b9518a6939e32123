import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { getFixturePath, ROOT } from '../../test/support/cli.js';
import { generateProse, generateShellCommand } from './content.js';
import {
  CACHE_DIRECTORY,
  compareRuns,
  describeCost,
  printAgainstTarget,
  printResult,
  STUCKWATCH_ARGV,
} from './measure.js';
import { createRandom } from './random.js';
import { generateSessionText } from './session-log.js';

const NODE_BASELINE = { argv: [process.execPath, '-e', '0'] };
const WATCHER_COMMAND = 'until curl -s localhost:3000; do sleep 1; done';
const SMALL_LOG = getFixturePath('recordings/claude-2.1.358/stuck-watch.stream.jsonl');

export const createHookRun = (event: object) => ({
  argv: [...STUCKWATCH_ARGV, 'hook'],
  input: JSON.stringify({ session_id: 's', cwd: CACHE_DIRECTORY, ...event }),
});

export function benchmarkHook() {
  const createPreToolUseRun = (command: string) =>
    createHookRun({ hook_event_name: 'PreToolUse', tool_name: 'Bash', tool_input: { command } });
  const createStopRun = (last_assistant_message: string) =>
    createHookRun({ hook_event_name: 'Stop', stop_hook_active: false, last_assistant_message, background_tasks: [] });
  const events = {
    'an everyday command': createPreToolUseRun('git status --short'),
    'a denied command': createPreToolUseRun(WATCHER_COMMAND),
    'a Stop': createStopRun(`The change is made. ${generateProse(createRandom(1), 1000)}`),
    'a Stop that is blocked': createStopRun("I'll wait for CI to finish."),
  };
  const { node, ...costs } = compareRuns({ node: NODE_BASELINE, ...events }, 41);
  printResult('node -e 0', describeCost(node));
  for (const [name, cost] of Object.entries(costs)) {
    printResult(name, describeCost(cost));
    printAgainstTarget('  against node -e 0', cost.wallMs / node.wallMs, '×', { required: 1.6, goal: 1.3 });
  }
}

export function benchmarkCommands() {
  const createCliRun = (status: number, ...args: string[]) => ({
    argv: [...STUCKWATCH_ARGV, ...args],
    exitCodes: [status],
  });
  const jobs = {
    'node -e 0': NODE_BASELINE,
    '--version': createCliRun(0, '--version'),
    '--help': createCliRun(0, '--help'),
    'check of one command': createCliRun(1, 'check', WATCHER_COMMAND),
    'scan of one short log': createCliRun(1, 'scan', '--no-cache', SMALL_LOG),
    'scan of it, as html': createCliRun(1, 'scan', '--no-cache', '--format', 'html', SMALL_LOG),
    'job list': createCliRun(0, 'job', 'list'),
    explain: createCliRun(0, 'explain', 'stuck-watch'),
    'importing the library': { argv: [process.execPath, join(ROOT, 'dist/index.js')] },
  };
  for (const [name, cost] of Object.entries(compareRuns(jobs, 9))) printResult(name, describeCost(cost));
}

export async function benchmarkLibrary() {
  const { checkCommand, classifyMessage, createMonitor, scan } = await import(
    pathToFileURL(join(ROOT, 'dist/index.js')).href
  );
  const random = createRandom(1);
  const generateScript = (count: number) =>
    Array.from({ length: count }, () => generateShellCommand(random)).join('\n');
  const generateInputs = <T>(generate: () => T) => Array.from({ length: 1000 }, generate);
  const runMonitor = (messages: unknown[]) => {
    const instance = createMonitor();
    for (const message of messages) instance.feed(message);
    return instance.verdict();
  };
  const generateMessages = (bytes: number) =>
    generateSessionText(1, bytes)
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));

  await measureCallTime(
    'checkCommand, one command',
    generateInputs(() => generateScript(1)),
    checkCommand,
  );
  // Several inputs, because recent parses are cached.
  await measureCallTime(
    'checkCommand, 100 commands',
    Array.from({ length: 10 }, () => generateScript(100)),
    checkCommand,
  );
  await measureCallTime(
    'classifyMessage, a sentence',
    generateInputs(() => `${generateProse(random, 60)} I'll wait for CI.`),
    classifyMessage,
  );
  await measureCallTime('classifyMessage, 100,000 characters', [generateProse(random, 100_000)], classifyMessage);
  for (const messages of [generateMessages(20e3), generateMessages(20e6)]) {
    await measureCallTime(`createMonitor, ${messages.length} messages`, [messages], runMonitor);
  }
  await measureCallTime('scan, one short log', [SMALL_LOG], scan);
}

/** Prints the mean CPU time of `call` over 1 s, after a 0.5 s warm-up. */
async function measureCallTime<T>(label: string, inputs: T[], call: (input: T) => unknown) {
  let microsecondsPerCall = 0;
  for (const ms of [500, 1000]) {
    const startCpuUsage = process.cpuUsage();
    let callCount = 0;
    for (const end = performance.now() + ms; performance.now() < end; callCount++)
      await call(inputs[callCount % inputs.length] as T);
    const { user, system } = process.cpuUsage(startCpuUsage);
    microsecondsPerCall = (user + system) / callCount;
  }
  printResult(
    label,
    microsecondsPerCall < 1000
      ? `${microsecondsPerCall.toFixed(1)} µs`
      : `${(microsecondsPerCall / 1000).toFixed(1)} ms`,
  );
}
