import { parseProcessSearch } from './process-search.js';
import { getOperands } from './programs/options.js';
import { resolveWordPath } from './syntax/paths.js';
import { type Call, collectCalls, type Step, type Word } from './syntax/steps.js';

/** A shell test that can be evaluated without running it. Paths are spelled as in `WaitTarget`. */
export type Condition =
  | { kind: 'not'; operand: Condition }
  | { kind: '&&' | '||'; left: Condition; right: Condition }
  | { kind: 'file-test'; operator: '-e' | '-f' | '-d' | '-s'; path: string }
  /** `source` is a regular expression with no quantifier. */
  | { kind: 'file-matches'; path: string; source: string; ignoreCase: boolean }
  | { kind: 'file-equals'; path: string; text: string }
  | { kind: 'process-matches'; source: string; ignoreCase: boolean }
  | { kind: 'unknown' };

const UNKNOWN: Condition = { kind: 'unknown' };

/** The condition under which `step` exits with status 0. */
export function parseCondition(step: Step): Condition {
  if (step.redirects.some(({ operator }) => operator.startsWith('<'))) return UNKNOWN;
  switch (step.kind) {
    case 'not':
      return { kind: 'not', operand: parseCondition(step.body) };
    case 'list':
      return step.steps.length === 1 ? parseCondition(step.steps[0] as Step) : UNKNOWN;
    case 'chain':
      return step.steps
        .map(parseCondition)
        .reduce((left, right, index) => ({ kind: step.operators[index - 1] as '&&' | '||', left, right }));
    case 'call':
      return CALL_PARSERS.get(step.program)?.(step) ?? UNKNOWN;
    default:
      return UNKNOWN;
  }
}

const CALL_PARSERS = new Map<string, (call: Call) => Condition | undefined>([
  ['test', parseTest],
  ['grep', parseGrep],
  ['pgrep', parsePgrep],
]);

function parseTest({ args, cwd }: Call): Condition | undefined {
  const [first, second, third] = args;
  if (!first || !second || args.length > 3) return undefined;
  if (!third) {
    const operator = (['-e', '-f', '-d', '-s'] as const).find((each) => each === first.value);
    const path = getLiteralPath(second, cwd);
    return operator && path ? { kind: 'file-test', operator, path } : undefined;
  }
  const [cat, ...otherCalls] = /^\$\([^()]*\)$/.test(first.value)
    ? first.substitutions.flatMap((run) => collectCalls(run))
    : [];
  const path = cat?.program === 'cat' && cat.args.length === 1 && getLiteralPath(cat.args[0] as Word, cat.cwd);
  if (!path || otherCalls.length > 0 || !/^[!=]?=$/.test(second.value) || !isLiteral(third)) return undefined;
  const operand: Condition = { kind: 'file-equals', path, text: third.value };
  return second.value === '!=' ? { kind: 'not', operand } : operand;
}

function parseGrep(call: Call): Condition | undefined {
  const flags = getShortFlags(call);
  const [pattern, file, ...otherFiles] = getOperands(call);
  const path = file && getLiteralPath(file, call.cwd);
  if (!/^[qsiaEF]*$/.test(flags) || !pattern?.isKnown || !path || otherFiles.length > 0) return undefined;
  const alternatives = flags.includes('F') ? [pattern.value] : pattern.value.split(flags.includes('E') ? '|' : '\\|');
  if (!alternatives.every((each) => /^\^?[\w =:,/!%@#'"-]+\$?$/.test(each))) return undefined;
  const source = flags.includes('F') ? RegExp.escape(pattern.value) : alternatives.join('|');
  return { kind: 'file-matches', path, source, ignoreCase: flags.includes('i') };
}

function parsePgrep(call: Call): Condition | undefined {
  const search = /^[fail]+$/.test(getShortFlags(call)) ? parseProcessSearch(call) : undefined;
  return search?.source ? { kind: 'process-matches', source: search.source, ignoreCase: search.ignoreCase } : undefined;
}

/** The letters of all options. A long option adds a `-`. */
const getShortFlags = ({ args }: Call): string =>
  args.flatMap(({ value }) => (value.startsWith('-') ? value.slice(1) : [])).join('');

const isLiteral = ({ isKnown, value }: Word): boolean => isKnown && !/[*?[{]/.test(value);

const getLiteralPath = (word: Word, cwd: string | undefined): string | undefined =>
  isLiteral(word) ? resolveWordPath(word, cwd) : undefined;
