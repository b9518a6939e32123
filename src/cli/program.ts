import yargs from 'yargs';
import manifest from '../../package.json' with { type: 'json' };
import { UsageError } from '../core/usage-error.js';
import type { Command } from './command.js';
import { handleOutputErrors } from './output-errors.js';

interface YargsInternals {
  getInternalMethods(): { getUsageInstance(): { cacheHelpMessage(): void } };
}

// Imported on demand, so that a command does not load the modules of the others.
const COMMANDS = new Map<string | undefined, () => Promise<{ command: Command }>>([
  ['run', () => import('./commands/run.js')],
  ['scan', () => import('./commands/scan.js')],
  ['history', () => import('./commands/history.js')],
  ['watch', () => import('./commands/watch.js')],
  ['check', () => import('./commands/check.js')],
  ['hook', () => import('./commands/hook.js')],
  ['install', () => import('./commands/install.js')],
  ['prompt', () => import('./commands/prompt.js')],
  ['ps', () => import('./commands/ps.js')],
  ['reap', () => import('./commands/reap.js')],
  ['job', () => import('./commands/job.js')],
  ['mcp', () => import('./commands/mcp.js')],
  ['explain', () => import('./commands/explain.js')],
]);

/** Resolves to true if a command handler ran without throwing. */
export async function runProgram(argv: string[]): Promise<boolean> {
  // During shell completion, `--` is an option prefix, not a separator.
  const separatorIndex = argv[0] === '--get-yargs-completions' ? -1 : argv.indexOf('--');
  const ownArgs = separatorIndex < 0 ? argv : argv.slice(0, separatorIndex);
  const trailingArgs = separatorIndex < 0 ? [] : argv.slice(separatorIndex + 1);
  const commandLoader = COMMANDS.get(ownArgs[0]);
  const loaders = commandLoader ? [commandLoader] : ownArgs[0] === '--version' ? [] : [...COMMANDS.values()];
  const commands = await Promise.all(loaders.map(async (load) => (await load()).command));
  const failureStatus = (commandLoader && commands[0]?.failureExitCode) || 2;
  handleOutputErrors(failureStatus);
  const parser = yargs(ownArgs)
    .scriptName('stuckwatch')
    .detectLocale(false)
    .version(manifest.version)
    // Examples fit in 80 columns, and cannot be pasted once they are wrapped.
    .wrap(Math.max(80, Math.min(process.stdout.columns || Infinity, 110)))
    .parserConfiguration({ 'parse-positional-numbers': false })
    .strict()
    .exitProcess(false)
    .demandCommand(1, 'name a command; `stuckwatch --help` lists them')
    .fail((message, error) => {
      throw error && error.name !== 'YError' ? error : new UsageError(message ?? error.message);
    });
  // yargs renders the help text before every handler, in case `.fail` shows it. Ours never does.
  (parser as unknown as YargsInternals).getInternalMethods().getUsageInstance().cacheHelpMessage = () => {};
  for (const command of commands) command.register(parser, trailingArgs);
  if (!commandLoader) {
    parser
      .usage(`$0 COMMAND [options]\n\n${manifest.description}.`)
      .completion('completion', 'Print a completion script for bash or zsh')
      .example(
        '# Run an agent, and stop any wait that cannot end\n$0 run --on-stuck kill -- claude -p "fix the build"',
        '',
      )
      .example('# Explain why a run did not finish\n$0 scan run.jsonl', '')
      .example('# Enable shell completion\n$0 completion >> ~/.bashrc', '');
  }
  try {
    await parser.parseAsync();
    return commandLoader !== undefined && !ownArgs.includes('--help');
  } catch (error) {
    const { toSingleLine } = await import('../output/masking/safe-text.js');
    process.stderr.write(`stuckwatch: ${toSingleLine((error as Error).message, Infinity)}\n`);
    process.exitCode = failureStatus;
    return false;
  }
}
