import type { ResumeContext } from './agent.js';
import { type Argument, findOption } from './command-line.js';

/** The context of a session that has used nothing, and whose prompt was on the command line. */
export const INITIAL_CONTEXT: ResumeContext = { env: {}, hasStdinPrompt: false, spentUsd: 0, requestCount: 0 };

/**
 * An unknown option keeps the words after it, as they may be its values. If the prompt is nowhere else, it is the
 * last of those words, and is removed. `obstacle` is set if the prompt cannot be told from a value.
 */
export function removeAbsorbedPrompt(
  args: readonly Argument[],
  hasPromptArgument: boolean,
  { hasStdinPrompt }: ResumeContext,
): { args: readonly Argument[]; obstacle?: string } {
  const candidates = args.filter(
    (argument) => argument.kind === 'option' && argument.isUnknown && argument.words.length > 1,
  );
  const [candidate] = candidates;
  if (hasPromptArgument || candidate?.kind !== 'option') return { args };
  if (candidates.length > 1 || hasStdinPrompt) return { args, obstacle: describeAmbiguity(candidate.name) };
  const option = { ...candidate, values: candidate.values.slice(0, -1), words: candidate.words.slice(0, -1) };
  return { args: args.with(args.indexOf(candidate), option) };
}

export const describeAmbiguity = (name: string): string =>
  `${name} is an unknown option, and the word after it may or may not be its value; ` +
  `write ${name}=VALUE, or put -- before the prompt`;

/** The reason for the first of the options in `reasons` that `args` has. */
export function findOptionObstacle(args: readonly Argument[], reasons: Record<string, string>): string | undefined {
  const name = Object.keys(reasons).find((option) => findOption(args, option));
  return name && `with ${name}, ${reasons[name]}`;
}
