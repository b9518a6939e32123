import type { Invocation } from '../agent.js';
import { createProgramMatcher, findOption, getOptionsExcept, splitCommand } from '../command-line.js';
import { findOptionObstacle } from '../resume-arguments.js';
import { OPTIONS } from './options.js';

/** Options that select the session or give its first prompt. */
const FIRST_TURN_OPTIONS = '-p --prompt -r --resume --continue --session-id -n --name --attachment'.split(' ');
const isCopilot = createProgramMatcher('copilot', '@github/copilot');

export function parseInvocation(argv: readonly string[]): Invocation | undefined {
  const command = splitCommand(argv, isCopilot, OPTIONS);
  if (!command) return undefined;
  const { prefix, args } = command;
  const sessionArgument = findOption(args, '-r', '--resume', '--session-id')?.values[0] ?? '';
  const obstacle = findOptionObstacle(args, { '--connect': 'the session runs on another machine' });
  return {
    output: findOption(args, '--output-format')?.values[0] === 'json' ? 'events' : 'text',
    hasExternalInput: findOption(args, '-i', '--interactive', '--acp') !== undefined,
    headless: findOption(args, '-p', '--prompt') !== undefined,
    resumes: findOption(args, '-r', '--resume', '--continue', '--session-id') !== undefined,
    // `--resume` also takes a name and a partial id.
    sessionId: /^[\da-f-]{36}$/i.test(sessionArgument) ? sessionArgument : undefined,
    usageObstacle: obstacle,
    findResumeObstacle: () => obstacle,
    buildResumeArgv: (sessionId, message) => [
      ...prefix,
      ...getOptionsExcept(args, ...FIRST_TURN_OPTIONS),
      ...[`--resume=${sessionId}`, '--prompt', message],
    ],
  };
}
