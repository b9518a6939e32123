import type { Invocation } from '../agent.js';
import {
  createProgramMatcher,
  findOption,
  findProgramIndex,
  getOptionsExcept,
  getPositionals,
  splitArguments,
  splitNames,
} from '../command-line.js';
import { describeAmbiguity, findOptionObstacle, INITIAL_CONTEXT, removeAbsorbedPrompt } from '../resume-arguments.js';
import { OPTIONS } from './options.js';

/** They choose the session, create its worktree or belong to its first prompt. A resume returns to the worktree. */
const FIRST_TURN_OPTIONS = splitNames('--last --all --worktree -i --image --uncommitted --base --commit --title');
const WITHOUT_SESSION_FILE = {
  '--ephemeral': 'the session is not saved',
  '--cloud': 'the session runs on another machine',
  '--remote': 'the session runs in another process',
};
const SUBCOMMAND = /^(?:resume|fork|review)$/;
const isCodex = createProgramMatcher('codex', '@openai/codex');

export function parseInvocation(argv: readonly string[]): Invocation | undefined {
  const programIndex = findProgramIndex(argv, isCodex);
  if (programIndex === undefined) return undefined;
  const args = splitArguments(argv.slice(programIndex + 1), OPTIONS);
  const words = getPositionals(args);
  const headless = /^(?:exec|e|review)$/.test(words[0] ?? '');
  const [subcommand, id = ''] = words.slice(headless ? 1 : 0);
  // Some options are accepted only before `exec`, and others only after it.
  const subcommandIndex = headless ? args.findIndex(({ kind }) => kind === 'positional') : args.length;
  const isReview = words[0] === 'review' || subcommand === 'review';
  const takesId = (subcommand === 'resume' || subcommand === 'fork') && !findOption(args, '--last');
  const commandWordCount = Number(headless) + Number(SUBCOMMAND.test(subcommand ?? '')) + Number(takesId);
  const hasPrompt =
    words.length > commandWordCount || (isReview && !!findOption(args, '--uncommitted', '--base', '--commit'));
  const obstacle = findOptionObstacle(args, WITHOUT_SESSION_FILE);
  return {
    output: findOption(args, '--json', '--experimental-json') ? 'events' : 'text',
    hasExternalInput: !headless,
    resumes: subcommand === 'resume' || subcommand === 'fork',
    sessionId: subcommand === 'resume' && /^[\da-f-]{36}$/.test(id) ? id : undefined,
    usageObstacle: obstacle,
    findResumeObstacle(context) {
      // The words after an unknown option may include a subcommand, or the session id that belongs to one.
      const ambiguous = args
        .filter((argument) => argument.kind === 'option')
        .find(
          ({ isUnknown, values }) =>
            isUnknown && values.some((value) => SUBCOMMAND.test(value) || words.length < commandWordCount),
        );
      return (
        obstacle ??
        (ambiguous ? describeAmbiguity(ambiguous.name) : removeAbsorbedPrompt(args, hasPrompt, context).obstacle)
      );
    },
    buildResumeArgv(sessionId, message, context = INITIAL_CONTEXT) {
      const kept = removeAbsorbedPrompt(args, hasPrompt, context).args;
      return [
        ...argv.slice(0, programIndex + 1),
        ...getOptionsExcept(kept.slice(0, subcommandIndex), ...FIRST_TURN_OPTIONS),
        ...(headless ? ['exec'] : []),
        ...getOptionsExcept(kept.slice(subcommandIndex), ...FIRST_TURN_OPTIONS),
        ...['resume', sessionId, message],
      ];
    },
  };
}
