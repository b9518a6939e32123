import type { Invocation } from '../agent.js';
import {
  createProgramMatcher,
  findOption,
  getOptionsExcept,
  getPositionals,
  type ParsedCommand,
  splitCommand,
} from '../command-line.js';
import { INITIAL_CONTEXT, removeAbsorbedPrompt } from '../resume-arguments.js';
import { OPTIONS } from './options.js';

/** Options that select the session or belong to its first prompt. */
const FIRST_TURN_OPTIONS = '-c --continue -s --session --fork --command --prompt --title -f --file'.split(' ');
const isOpenCode = createProgramMatcher('opencode', 'opencode-ai');

export const parseCommand = (argv: readonly string[]): ParsedCommand | undefined =>
  splitCommand(argv, isOpenCode, OPTIONS);

export function parseInvocation(argv: readonly string[]): Invocation | undefined {
  const command = parseCommand(argv);
  if (!command) return undefined;
  const { prefix, args } = command;
  // `run`, another subcommand, or the project directory of the full-screen interface.
  const firstPositional = args.find(({ kind }) => kind === 'positional')?.words ?? [];
  const isRun = firstPositional[0] === 'run';
  const printsEvents = isRun && findOption(args, '--format')?.values[0] === 'json';
  const hasPrompt = !isRun || getPositionals(args).length > 1 || findOption(args, '--command') !== undefined;
  return {
    output: printsEvents ? 'events' : 'text',
    hasExternalInput: !isRun || findOption(args, '-i', '--interactive') !== undefined,
    resumes: findOption(args, '-c', '--continue', '-s', '--session') !== undefined,
    sessionId: findOption(args, '--fork') ? undefined : findOption(args, '-s', '--session')?.values[0],
    usageObstacle:
      printsEvents || (isRun && !findOption(args, '--attach'))
        ? undefined
        : 'OpenCode reports usage only in `run`, and with --attach only with --format json',
    findResumeObstacle: (context) => removeAbsorbedPrompt(args, hasPrompt, context).obstacle,
    buildResumeArgv: (sessionId, message, context = INITIAL_CONTEXT) => [
      ...prefix,
      ...firstPositional,
      ...getOptionsExcept(removeAbsorbedPrompt(args, hasPrompt, context).args, ...FIRST_TURN_OPTIONS),
      ...['--session', sessionId],
      ...(isRun ? [message] : ['--prompt', message]),
    ],
  };
}
