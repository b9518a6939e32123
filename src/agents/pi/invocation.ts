import type { Invocation } from '../agent.js';
import {
  createProgramMatcher,
  findOption,
  getOptionsExcept,
  getPositionals,
  type ParsedCommand,
  splitCommand,
} from '../command-line.js';
import { findOptionObstacle, INITIAL_CONTEXT, removeAbsorbedPrompt } from '../resume-arguments.js';
import { OPTIONS } from './options.js';

const SESSION_OPTIONS = '-c --continue -r --resume --session --session-id --fork'.split(' ');
const PROGRAM_MATCHERS = ['@earendil-works', '@mariozechner'].map((scope) =>
  createProgramMatcher('pi', `${scope}/pi-coding-agent`),
);

export const parseCommand = (argv: readonly string[]): ParsedCommand | undefined =>
  splitCommand(argv, (word) => PROGRAM_MATCHERS.some((isMatch) => isMatch(word)), OPTIONS);

export function parseInvocation(argv: readonly string[]): Invocation | undefined {
  const command = parseCommand(argv);
  if (!command) return undefined;
  const { prefix, args } = command;
  const mode = findOption(args, '--mode')?.values[0];
  const printsEvents = mode === 'json' || mode === 'rpc';
  const positionals = getPositionals(args);
  const hasPrompt = positionals.length > 0;
  // `@FILE` is an attachment, and every other positional is a prompt of its own.
  const hasLaterPrompts = positionals.filter((word) => !word.startsWith('@')).length > 1;
  const sessionArgument = findOption(args, '--session', '--session-id')?.values[0] ?? '';
  const obstacle = findOptionObstacle(args, { '--no-session': 'pi does not save the session' });
  return {
    output: printsEvents ? 'events' : 'text',
    hasExternalInput: mode === 'rpc',
    headless: printsEvents || findOption(args, '-p', '--print') !== undefined,
    resumes: findOption(args, ...SESSION_OPTIONS) !== undefined,
    // `--session` also takes a path and a partial id.
    sessionId: /^[\da-f-]{36}$/i.test(sessionArgument) ? sessionArgument : undefined,
    usageObstacle: printsEvents ? undefined : obstacle,
    findResumeObstacle: (context) =>
      hasLaterPrompts
        ? 'pi was given several prompts, and a resume would drop the later ones'
        : (obstacle ?? removeAbsorbedPrompt(args, hasPrompt, context).obstacle),
    buildResumeArgv: (sessionId, message, context = INITIAL_CONTEXT) => [
      ...prefix,
      ...getOptionsExcept(removeAbsorbedPrompt(args, hasPrompt, context).args, ...SESSION_OPTIONS),
      ...['--session', sessionId, message],
    ],
  };
}
