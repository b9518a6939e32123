// `npm run demo`: the real Claude Code blocks on a watcher, and stuckwatch stops the watcher. Needs no API key or root.
import { existsSync } from 'node:fs';
import { createInterface } from 'node:readline';
import chalk from 'chalk';
import { createSandbox } from '../../test/harness/sandbox.js';
import { callShell, PASSIVE_MESSAGE, replyText, WATCHER_COMMAND } from '../../test/harness/script.js';
import { CLI } from '../../test/support/cli.js';

const STUCKWATCH_ARGS = ['--on-stuck', 'kill', '--max-wait', '3s'];
const FINAL_MESSAGE = 'The watcher was stopped, so I checked CI directly. It passed, and I merged.';

if (!existsSync(CLI)) throw new Error('stuckwatch is not built yet: run `npm run build`.');

console.log(`The real Claude Code runs in a temporary directory, against a scripted model on this machine.
The model starts a watcher for a CI result that never comes, and ends its turn to wait for it.

${chalk.bold(`$ stuckwatch run ${STUCKWATCH_ARGS.join(' ')} -- claude -p "Merge when CI passes" --output-format stream-json …`)}
`);

const sandbox = await createSandbox({
  *script() {
    yield callShell(WATCHER_COMMAND, { background: true, description: 'Wait for CI' });
    yield replyText(PASSIVE_MESSAGE);
    yield replyText(FINAL_MESSAGE);
  },
});
try {
  const startedAt = Date.now();
  const printLine = (line: string) =>
    console.log(chalk.dim(`${((Date.now() - startedAt) / 1000).toFixed(1).padStart(5)}s`), line);
  const { child, done } = sandbox.start({ stuckwatchArgs: STUCKWATCH_ARGS, prompt: 'Merge when CI passes' });
  // Ctrl-C also reaches the child. Ignore it here, so that cleanup runs.
  process.on('SIGINT', () => {});
  createInterface(child.stdout).on('line', (line) => formatAgentOutput(line).forEach(printLine));
  createInterface(child.stderr).on('line', (line) => printLine(chalk.yellow(line)));
  const run = await done;

  const actions = run.report?.sessions[0]?.actions ?? [];
  const checks = {
    'stuckwatch stopped the watcher': actions.some(({ type }) => type === 'stop-task'),
    'the agent was woken and carried on': run.stdout.includes(FINAL_MESSAGE),
    'the run exited 0': run.code === 0,
    'no process was left behind': run.leftoverProcesses.length === 0,
  };
  console.log();
  for (const [description, hasPassed] of Object.entries(checks))
    console.log(hasPassed ? chalk.green('✓') : chalk.red('✗ NOT TRUE:'), description);
  process.exitCode = Object.values(checks).every(Boolean) ? 0 : 1;
} finally {
  await sandbox.dispose();
}

/** Formats the assistant text and commands in one `line` of Claude Code's stream. */
function formatAgentOutput(line: string): string[] {
  const { type, message } = JSON.parse(line);
  if (type !== 'assistant') return [];
  return message.content.map(({ text, input }: { text?: string; input?: { command: string } }) =>
    input ? `${chalk.cyan('claude runs:')} ${input.command}` : `${chalk.cyan('claude says:')} ${text}`,
  );
}
