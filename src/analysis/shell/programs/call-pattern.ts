import type { Call } from '../syntax/steps.js';
import { type ArgumentPrefilter, buildPrefilter, MAX_OPERAND_LENGTH, matchesPrefilter } from './argument-prefilter.js';
import { getOperands, getProgramFamily, hasOption, parseList } from './options.js';

/** Matches calls of `programs`. All given fields must match. Lists are space-separated. */
export interface CallPattern {
  programs: string;
  /** Alternatives for the leading operands. `compose.up` is two operands. */
  verbs?: string;
  /** Some operand matches. */
  operand?: RegExp;
  /** At least one of these options is present. */
  with?: string;
  /** None of these options is present. */
  without?: string;
  /** The maximum number of operands after the verb. */
  maxOperands?: number;
  /** Every argument matches, if there are any. */
  only?: RegExp;
  /** Excludes a call if it matches all the arguments, joined by spaces. */
  unless?: RegExp;
  when?: (call: Call) => boolean;
}

const HELP_OPTIONS = '--help --version -version -help --dry-run';

/** An entry with all fields present in a fixed order, so that V8 sees a single object shape. */
type Conditions<Entry> = { [Field in Exclude<keyof CallPattern, 'programs'>]: CallPattern[Field] } & { entry: Entry };

/** Call patterns indexed by program. */
export class CallPatternTable<Entry extends CallPattern> {
  readonly #byProgram = new Map<string, Conditions<Entry>[]>();
  readonly #prefilters = new Map<Conditions<Entry>[], ArgumentPrefilter>();

  constructor(entries: Entry[]) {
    for (const entry of entries) {
      const { verbs, operand, with: options, without, maxOperands, only, unless, when } = entry;
      const conditions = { verbs, operand, with: options, without, maxOperands, only, unless, when, entry };
      for (const program of entry.programs.split(' ')) this.#byProgram.getOrInsert(program, []).push(conditions);
    }
  }

  hasProgram(family: string): boolean {
    return this.#byProgram.has(family);
  }

  /** A prefilter on `args`. If it returns false, `find` returns `undefined`. */
  mayMatch(family: string, args: readonly string[]): boolean {
    const patterns = this.#byProgram.get(family);
    return (
      patterns !== undefined && matchesPrefilter(this.#prefilters.getOrInsertComputed(patterns, buildPrefilter), args)
    );
  }

  /** The first entry that matches `call`. */
  find(call: Call): Entry | undefined {
    const patterns = this.#byProgram.get(getProgramFamily(call.program));
    if (!patterns) return undefined;
    const operands = getOperandValues(call);
    for (const pattern of patterns)
      if (matchesPattern(pattern, call, operands)) return isHelpRequest(call) ? undefined : pattern.entry;
    return undefined;
  }
}

const isHelpRequest = (call: Call): boolean =>
  hasOption(call, HELP_OPTIONS) ||
  (call.args.length === 1 && /^(-[hvV]|help|version)$/.test(call.args[0]?.value ?? ''));

function matchesPattern(pattern: Conditions<CallPattern>, call: Call, operands: string[]): boolean {
  const verb = pattern.verbs ? parseList(pattern.verbs).find((text) => startsWithVerb(operands, text)) : '';
  if (verb === undefined) return false;
  if (pattern.with && !hasOption(call, pattern.with)) return false;
  if (pattern.without && hasOption(call, pattern.without)) return false;
  if (operands.length - (verb ? verb.split('.').length : 0) > (pattern.maxOperands ?? Infinity)) return false;
  if (pattern.operand && !operands.some((operand) => pattern.operand?.test(operand))) return false;
  if (pattern.only && !call.args.every(({ value }) => pattern.only?.test(value))) return false;
  if (
    pattern.unless?.test(
      call.args
        .map(({ value }) => value)
        .join(' ')
        .slice(0, 1000),
    )
  )
    return false;
  return pattern.when?.(call) ?? true;
}

const startsWithVerb = ([first = '', second]: string[], verb: string): boolean =>
  verb.startsWith(first) && (verb === first ? !verb.includes('.') : verb === `${first}.${second}`);

/**
 * The operand values, except the files of `compose -f FILE`: `-f` is parsed as a flag because after `logs` it means
 * "follow".
 */
export function getOperandValues(call: Call): string[] {
  const operands = getOperands(call).map(({ value }) => value.slice(0, MAX_OPERAND_LENGTH));
  return /docker|podman|nerdctl/.test(call.program)
    ? operands.filter((operand) => !/\.ya?ml$/.test(operand))
    : operands;
}
