/** A number, a variable name, an operation, or `undefined` for a value known only at run time. */
export type Formula = number | string | { operator: string; left: Formula; right: Formula } | undefined;

/** The variable that represents clock readings: `$EPOCHSECONDS`, `$(date +%s)`. */
export const CLOCK_VARIABLE = 'EPOCHSECONDS';

/** `$SECONDS` is a separate clock, because it can be reset. */
export const isClockVariable = (name: string | undefined): boolean => name === CLOCK_VARIABLE || name === 'SECONDS';

const OPERATIONS: Record<string, (left: number, right: number) => number> = {
  '+': (left, right) => left + right,
  '-': (left, right) => left - right,
  '*': (left, right) => left * right,
  '/': (left, right) => left / right,
  '%': (left, right) => left % right,
  '<<': (left, right) => left * 2 ** right,
  '>>': (left, right) => left / 2 ** right,
};

/** Calls `resolveVariable` without a name for an unknown value. NaN propagates. */
export function evaluateFormula(formula: Formula, resolveVariable: (name?: string) => number): number {
  if (typeof formula === 'number') return formula;
  if (typeof formula !== 'object') return resolveVariable(formula);
  const operation = OPERATIONS[formula.operator];
  return operation
    ? operation(evaluateFormula(formula.left, resolveVariable), evaluateFormula(formula.right, resolveVariable))
    : resolveVariable();
}

/** The variable `name` plus or minus an unknown amount. */
export const createOffsetFormula = (name: string, operator: '+' | '-'): Formula => ({
  operator,
  left: name,
  right: undefined,
});

/** Models strings and arrays by length: "$s." increases it; a slice or a trimmed end decreases it. */
export function getLengthFormula(name: string, text: string): Formula {
  const [, sourceName, rest = ''] = /^\(?"?\$\{?(\w+)(?:\[@\])?(.{0,2})/.exec(text) ?? [];
  if (sourceName !== name) return undefined;
  if (/^(:[1-9]|[#%])/.test(rest)) return createOffsetFormula(name, '-');
  return /^\}?[^}"):/[^,]/.test(rest) ? createOffsetFormula(name, '+') : undefined;
}

export function getVariableNames(formula: Formula): string[] {
  if (typeof formula === 'object') return [...getVariableNames(formula.left), ...getVariableNames(formula.right)];
  return typeof formula === 'string' ? [formula] : [];
}

/** Parses `3`, `$n`, or a binary expression for `expr` or `bc`, such as `$n + 1` and `$n < 5`. */
export function parseSimpleFormula(text: string): Formula {
  if (text.length > 80) return undefined;
  if (/^-?\d+(\.\d+)?$/.test(text)) return Number(text);
  const name = /^\$?\{?([A-Za-z_]\w*|#)(?::?-\d+)?\}?$/.exec(text)?.[1];
  if (name) return name.startsWith('EPOCH') ? CLOCK_VARIABLE : name;
  const [, left, operator, right] = /^([$\w{}.]+) ?([-+*/]|[<>]=?) ?([$\w{}.]+)$/.exec(text) ?? [];
  return left && operator && right
    ? { operator, left: parseSimpleFormula(left), right: parseSimpleFormula(right) }
    : undefined;
}
