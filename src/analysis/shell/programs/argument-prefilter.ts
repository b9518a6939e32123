import { parseList } from './options.js';

export const MAX_OPERAND_LENGTH = 200;

interface ArgumentConstraints {
  verbs: string | undefined;
  with: string | undefined;
  operand: RegExp | undefined;
  only: RegExp | undefined;
}

/** A necessary condition for a program's arguments to match any of its call patterns. */
export interface ArgumentPrefilter {
  /** Tested against all arguments joined, each prefixed with NUL. */
  joinedPattern: RegExp;
  /** Tested against each argument. */
  argumentPatterns: RegExp[];
}

export function buildPrefilter(constraints: readonly ArgumentConstraints[]): ArgumentPrefilter {
  const alternatives = ['(?!)'];
  const argumentPatterns = new Set<RegExp>();
  for (const { verbs, with: options, operand, only } of constraints) {
    if (verbs && options)
      alternatives.push(
        `${buildVerbPattern(verbs)}(?:(?=.*${buildOptionPattern(options)})|(?<=${buildOptionPattern(options)}.*))`,
      );
    else if (verbs) alternatives.push(buildVerbPattern(verbs));
    else if (options) alternatives.push(buildOptionPattern(options));
    else if (operand) argumentPatterns.add(operand);
    else alternatives.push(only ? '^\0$' : '');
    if (only) argumentPatterns.add(only);
  }
  return { joinedPattern: new RegExp(alternatives.join('|'), 's'), argumentPatterns: [...argumentPatterns] };
}

export function matchesPrefilter(
  { joinedPattern, argumentPatterns }: ArgumentPrefilter,
  args: readonly string[],
): boolean {
  const truncatedArgs = args.map(truncateArgument);
  if (joinedPattern.test(`\0${truncatedArgs.join('\0')}`)) return true;
  for (const pattern of argumentPatterns) for (const arg of truncatedArgs) if (pattern.test(arg)) return true;
  return false;
}

const truncateArgument = (arg: string): string => arg.slice(0, MAX_OPERAND_LENGTH);

/** Allows options between the two words of a verb. */
const buildVerbPattern = (verbs: string): string =>
  `\0(?:${verbs.replaceAll('.', '(?=\0).*\0').replaceAll(' ', '|')})(?![^\0])`;

/** A short option may be bundled, as in `-nf`. */
const buildOptionPattern = (options: string): string =>
  `\0(?:${parseList(options)
    .map((name) => (name.length === 2 ? `-[A-Za-z\\d]*${name[1]}` : name))
    .join('|')})`;
