import { forEachChild, type SyntaxNode, type WordPart } from 'unbash';
import {
  CLOCK_VARIABLE,
  createOffsetFormula,
  evaluateFormula,
  type Formula,
  getVariableNames,
  isClockVariable,
  parseSimpleFormula,
} from './formula.js';
import { readArithmetic } from './read-arithmetic.js';
import { readScript } from './read-step.js';
import type { Scope } from './scope.js';
import { createNestedSource, type Quoting } from './source.js';
import { type Call, collectCalls, type Job, type Step, type Word } from './steps.js';

/** The budget cost of one word, in characters. */
const WORD_COST = 50;

interface WordNode {
  pos: number;
  end: number;
  text: string;
  value?: string;
  parts?: readonly WordPart[] | undefined;
}

export function readWord(node: WordNode, scope: Scope, quoting: Quoting = 'bare'): Word {
  const word = createEmptyWord(node, scope);
  if (node.parts) for (const part of node.parts) addPart(word, part, scope, quoting);
  else
    word.segments.push({
      start: node.pos,
      text: node.text,
      value: node.value ?? unescapeLiteral(node.text, quoting),
      quoting,
    });
  word.value = word.segments.map((segment) => segment.value).join('');
  scope.shared.budget.consumeCharacters(word.value.length + WORD_COST * (1 + word.jobs.length));
  if (word.segments.length > 1) word.formula = undefined;
  if (word.variableNames.length === 0 && /^-?\d/.test(word.value)) word.formula = parseSimpleFormula(word.value);
  return setInitialValue(word, scope);
}

/** Applies word splitting: `"$@"` and an unquoted variable that contains whitespace expand to several words. */
export function readWords(node: WordNode, scope: Scope): Word[] {
  if (scope.parameters && /^"?\$\{?[@*]\}?"?$/.test(node.text)) {
    scope.shared.budget.consumeCharacters(scope.parameters.length * WORD_COST);
    return scope.parameters.map((word) => ({
      ...word,
      ...scope.getStepBase(node),
      segments: createExpandedSegments(node, word.value),
      substitutions: [],
    }));
  }
  const word = readWord(node, scope);
  if (!word.isKnown || !/^\$\{?\w+\}?$/.test(node.text) || !/\s/.test(word.value)) return [word];
  const values = word.value.match(/\S+/g) ?? [];
  scope.shared.budget.consumeCharacters(values.length * WORD_COST);
  return values.map((value) => ({ ...word, value, segments: createExpandedSegments(node, value) }));
}

/** A word for `formula`, or for the literal `value`, that has no word node in the syntax tree. */
export function createSyntheticWord(
  node: { pos: number; end: number },
  scope: Scope,
  formula: Formula,
  value?: string,
): Word {
  const text = value ?? scope.source.text.slice(node.pos, node.end);
  const isKnown = value !== undefined || Number.isFinite(formula);
  return setInitialValue(
    { ...createEmptyWord(node, scope), value: text, isKnown, formula, variableNames: getVariableNames(formula) },
    scope,
  );
}

export function readSubstitution(node: SyntaxNode & { script?: unknown }, scope: Scope): Step[] {
  if (!('text' in node) || !node.script) return [];
  // The parser rescans the text once for each enclosing substitution.
  scope.shared.budget.consumeCharacters(4 * node.text.length);
  const script = node.script as Parameters<typeof readScript>[0];
  // Backticks that hold escapes are parsed from their decoded text.
  const source = script.source
    ? createNestedSource(scope.source, createExpandedSegments(node, script.source))
    : scope.source;
  const program = node.type === 'ProcessSubstitution' ? `${node.operator}()` : '$()';
  const body = readScript(script, scope.createSubshell(source));
  return [{ kind: 'wrapper', ...scope.getStepBase(node), program, args: [], location: 'child', body }];
}

/** The output of `substitutions` as a formula, if it is a clock reading or an arithmetic result. */
export function getOutputFormula(substitutions: Step[]): Formula {
  const [first, second] = substitutions.flatMap((substitution) =>
    collectCalls(substitution, (step) => step.kind !== 'call'),
  );
  // A file's timestamp may or may not advance with the clock.
  if (first?.program === 'stat' || (first?.program === 'date' && first.args[0]?.value === '-r')) return NaN;
  if (first?.program === 'printf' && first.args[0]?.value.startsWith('%(%s)T')) return CLOCK_VARIABLE;
  if (first?.program === 'date') {
    const offsetArgument = first.args.find(
      ({ variableNames, value }) => variableNames.length === 1 && /\d ?(day|week|month|hour)/.test(value),
    );
    if (offsetArgument)
      return createOffsetFormula(
        offsetArgument.variableNames[0] as string,
        / -|ago/.test(offsetArgument.value) ? '-' : '+',
      );
    if (first.args.some(({ value }) => /^(-d|--date|-r|-v)/.test(value))) return undefined;
    // Any other format also advances with the clock, but not in seconds.
    return first.args.at(-1)?.value === '+%s'
      ? CLOCK_VARIABLE
      : { operator: '*', left: CLOCK_VARIABLE, right: undefined };
  }
  if (first?.program === 'expr' && first.args.length === 3) {
    const [left, operator, right] = first.args as [Word, Word, Word];
    return { operator: operator.value, left: left.formula, right: right.formula };
  }
  const expressionWords =
    second?.program === 'bc'
      ? first?.args
      : first?.program === 'bc' && first.redirects.map((redirect) => redirect.target);
  return expressionWords
    ? parseSimpleFormula(expressionWords.map((word) => word.segments.map((segment) => segment.text).join('')).join(' '))
    : undefined;
}

/** The parser keeps the escapes in a here-document that has no expansions. */
const unescapeLiteral = (text: string, quoting: Quoting): string =>
  quoting === 'heredoc' ? text.replace(/\\([$`\\])/g, '$1') : text;

const createExpandedSegments = (node: { pos: number; text: string }, value: string): Word['segments'] => [
  { start: node.pos, text: node.text, value, quoting: 'expanded' },
];

function createEmptyWord({ pos, end }: { pos: number; end: number }, { source }: Scope): Word {
  return {
    source,
    start: pos,
    end,
    value: '',
    isKnown: true,
    segments: [],
    variableNames: [],
    formula: undefined,
    jobs: [],
    substitutions: [],
  };
}

function setInitialValue(word: Word, scope: Scope): Word {
  if (word.formula === undefined) return word;
  const initialValue = evaluateFormula(
    word.formula,
    (name) => (isClockVariable(name) ? 0 : ((name && scope.get(name)?.initialValue) as number)) ?? NaN,
  );
  if (Number.isFinite(initialValue)) word.initialValue = initialValue;
  return word;
}

function addPart(word: Word, part: WordPart, scope: Scope, quoting: Quoting): void {
  const { pos: start, text } = part;
  switch (part.type) {
    case 'Literal':
      word.segments.push({ start, text, value: part.value, quoting });
      return;
    case 'SingleQuoted':
      word.segments.push({ start: start + 1, text: part.value, value: part.value, quoting: 'single' });
      return;
    case 'AnsiCQuoted':
      word.segments.push(...createExpandedSegments(part, part.value));
      return;
    case 'DoubleQuoted':
    case 'LocaleString':
      for (const child of part.parts) addPart(word, child, scope, 'double');
      return;
  }
  const value = expandPart(word, part, scope);
  if (value === undefined) word.isKnown = false;
  word.segments.push({ start, text, value: value ?? text, quoting: value === undefined ? quoting : 'expanded' });
}

/** Records on `word` the variables and substitutions of `part`. Returns the expanded value, if known. */
function expandPart(word: Word, part: WordPart, scope: Scope): string | undefined {
  if (part.type === 'SimpleExpansion') return expandVariable(word, part.text.slice(1), scope);
  if (part.type === 'ParameterExpansion') {
    const value = expandVariable(word, part.parameter, scope);
    // A length changes with its variable: see `getLengthFormula`.
    if (part.prefix) word.formula = part.text.startsWith('${#') ? createOffsetFormula(part.parameter, '+') : undefined;
    if (!part.prefix && !part.index && !part.operation) return value;
    addSubstitutions(word, part, scope);
  } else if (part.type === 'ArithmeticExpansion') {
    const { formula, substitutions, assignments } = readArithmetic(part.expression, scope);
    word.formula = formula;
    word.variableNames.push(...getVariableNames(formula));
    word.substitutions.push(...substitutions, ...assignments);
  } else if (part.type === 'CommandExpansion' || part.type === 'ProcessSubstitution') {
    const substitutions = readSubstitution(part, scope);
    word.substitutions.push(...substitutions);
    word.formula = getOutputFormula(substitutions);
    for (const call of substitutions.flatMap((substitution) =>
      collectCalls(substitution, (step) => step.kind !== 'call'),
    ))
      word.jobs = word.jobs.concat(getPrintedJobs(call, scope));
  }
  return undefined;
}

/** The jobs whose pids `cat PIDFILE`, `< PIDFILE` or `jobs -p` prints. */
function getPrintedJobs({ program, args, redirects }: Call, { shared, jobs }: Scope): readonly Job[] {
  if (program === 'jobs') return jobs;
  const file = program === 'cat' ? args[0] : program === '' ? redirects[0]?.target : undefined;
  return shared.files.get(file?.value.replace(/^\.\//, '') ?? '')?.jobs ?? [];
}

function expandVariable(word: Word, name: string, scope: Scope): string | undefined {
  const parameter = /^[1-9]$/.test(name) ? scope.parameters?.[Number(name) - 1] : undefined;
  const variable = parameter
    ? { ...parameter, value: parameter.isKnown ? parameter.value : undefined }
    : scope.get(name);
  word.variableNames.push(name, ...(parameter?.variableNames ?? []));
  word.formula = parameter ? parameter.formula : name.startsWith('EPOCH') ? CLOCK_VARIABLE : name;
  word.jobs.push(...(variable?.jobs ?? []));
  if (name === 'HOME' && !variable && word.segments.length === 0) return '~';
  return isClockVariable(name) ? undefined : variable?.value;
}

function addSubstitutions(word: Word, node: SyntaxNode, scope: Scope): void {
  forEachChild(node, (child) => {
    if (child.type === 'CommandExpansion') word.substitutions.push(...readSubstitution(child, scope));
    else addSubstitutions(word, child, scope);
  });
}
