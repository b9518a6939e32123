import type { Invocation } from '../agent.js';
import {
  type Argument,
  createProgramMatcher,
  findOption,
  findProgramIndex,
  getOptionsExcept,
  getPositionals,
  splitArguments,
} from '../command-line.js';
import { findOptionObstacle, INITIAL_CONTEXT, removeAbsorbedPrompt } from '../resume-arguments.js';
import { OPTIONS } from './options.js';

/** Options that select the session or give its first prompt. */
const FIRST_TURN_OPTIONS = '-p --prompt -i --prompt-interactive -r --resume --session-id --session-file'.split(' ');
const WORKTREE_REASON = 'Gemini CLI saves the session under the new worktree, where it cannot be found again';
const isGemini = createProgramMatcher('gemini', '@google/gemini-cli');

export function parseInvocation(argv: readonly string[]): Invocation | undefined {
  const programIndex = findProgramIndex(argv, isGemini);
  if (programIndex === undefined) return undefined;
  const args = splitArguments(argv.slice(programIndex + 1), OPTIONS);
  const format = findOption(args, '-o', '--output-format')?.values[0];
  const output = format === 'stream-json' ? 'events' : format === 'json' ? 'document' : 'text';
  const sessionArgument = findOption(args, '-r', '--resume', '--session-id')?.values[0] ?? '';
  const hasPrompt =
    getPositionals(args).length > 0 || findOption(args, '-p', '--prompt', '-i', '--prompt-interactive') !== undefined;
  const obstacle = findOptionObstacle(args, { '-w': WORKTREE_REASON, '--worktree': WORKTREE_REASON });
  return {
    output,
    hasExternalInput: findOption(args, '-i', '--prompt-interactive', '--acp', '--experimental-acp') !== undefined,
    headless: getPrompt(args) !== undefined,
    resumes: findOption(args, '-r', '--resume', '--session-file') !== undefined,
    // `--resume` also takes `latest` and an index.
    sessionId: /^[\da-f-]{36}$/i.test(sessionArgument) ? sessionArgument : undefined,
    usageObstacle: obstacle,
    findResumeObstacle: (context) => obstacle ?? removeAbsorbedPrompt(args, hasPrompt, context).obstacle,
    buildResumeArgv: (sessionId, message, context = INITIAL_CONTEXT) => [
      ...argv.slice(0, programIndex + 1),
      ...getOptionsExcept(removeAbsorbedPrompt(args, hasPrompt, context).args, ...FIRST_TURN_OPTIONS),
      ...['--resume', sessionId, '--prompt', message],
    ],
  };
}

/** Whether a process is Gemini CLI, and the prompt on its command line. */
export function describeProcess(argv: readonly string[]): { prompt: string | undefined } | undefined {
  const programIndex = findProgramIndex(argv, isGemini);
  return programIndex === undefined
    ? undefined
    : { prompt: getPrompt(splitArguments(argv.slice(programIndex + 1), OPTIONS)) };
}

const getPrompt = (args: Argument[]): string | undefined => findOption(args, '-p', '--prompt')?.values[0];
