import type { Invocation, ResumeContext } from '../agent.js';
import {
  type Argument,
  createProgramMatcher,
  findOption,
  findProgramIndex,
  getOptionsExcept,
  splitArguments,
  splitNames,
} from '../command-line.js';
import { findOptionObstacle, INITIAL_CONTEXT } from '../resume-arguments.js';
import { OPTIONS } from './options.js';

/** They choose the session or create its worktree. A resumed session returns to its own worktree. */
const FIRST_TURN_ONLY = splitNames(`
  -p --print -r --resume -c --continue --session-id --fork-session --from-pr --resume-session-at --teleport -w --worktree
  --tmux`);

const RUNS_ELSEWHERE = Object.fromEntries(
  splitNames('--bg --background --cloud --environment').map((name) => [name, 'the session runs in another process']),
);
const WITHOUT_SESSION_FILE = { ...RUNS_ELSEWHERE, '--no-session-persistence': 'the session is not saved' };

const isClaude = createProgramMatcher('claude', '@anthropic-ai/claude-code');

export function parseInvocation(argv: readonly string[]): Invocation | undefined {
  const programIndex = findProgramIndex(argv, isClaude);
  if (programIndex === undefined) return undefined;
  const args = splitArguments(argv.slice(programIndex + 1), OPTIONS);
  const getOptionValue = (...options: string[]): string | undefined => findOption(args, ...options)?.values[0];
  const format = getOptionValue('--output-format');
  const sessionId =
    getOptionValue('--session-id') ??
    (findOption(args, '--fork-session') ? undefined : getOptionValue('-r', '--resume'));
  return {
    output: format === 'stream-json' ? 'events' : format === 'json' ? 'document' : 'text',
    hasExternalInput: getOptionValue('--input-format') === 'stream-json',
    headless: format !== undefined || findOption(args, '-p', '--print') !== undefined,
    resumes: findOption(args, '-r', '--resume', '-c', '--continue') !== undefined,
    ...(sessionId !== undefined && { sessionId }),
    usageObstacle: findOptionObstacle(args, format === 'stream-json' ? RUNS_ELSEWHERE : WITHOUT_SESSION_FILE),
    findResumeObstacle(context) {
      const name = 'CLAUDE_CODE_SKIP_PROMPT_HISTORY';
      const assigned = argv.slice(0, programIndex).findLast((word) => word.startsWith(`${name}=`));
      const value = assigned?.slice(name.length + 1) ?? context.env[name] ?? '';
      if (/^(?:1|true|yes|on)$/i.test(value)) return `with ${name}, the session is not saved`;
      const exhausted = getRemainingBudgets(args, context).find(([, remaining]) => remaining <= 0);
      return findOptionObstacle(args, WITHOUT_SESSION_FILE) ?? (exhausted && `${exhausted[0]} is used up`);
    },
    buildResumeArgv(id, message, context = INITIAL_CONTEXT) {
      const budgets = getRemainingBudgets(args, context);
      // Claude Code takes its first positional as the prompt and ignores the others. With the message first, it is
      // safe to keep every word after an unknown option, even if one of them is the old prompt.
      return [
        ...argv.slice(0, programIndex + 1),
        ...['-p', message, '--resume', id],
        ...budgets.flatMap(([name, remaining]) => [name, String(remaining)]),
        ...getOptionsExcept(args, ...FIRST_TURN_ONLY, ...budgets.map(([name]) => name)),
      ];
    },
  };
}

/** Claude Code counts these limits from zero in each process. */
function getRemainingBudgets(args: readonly Argument[], { spentUsd, requestCount }: ResumeContext): [string, number][] {
  return Object.entries({ '--max-budget-usd': spentUsd, '--max-turns': requestCount }).flatMap(([name, used]) => {
    const limit = Number(findOption(args, name)?.values[0]);
    return limit > 0 ? [[name, Number((limit - used).toFixed(6))]] : [];
  });
}
