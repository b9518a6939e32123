import type { ArithmeticExpression, TestExpression } from 'unbash';
import { parseSimpleFormula } from './formula.js';
import { readArithmetic } from './read-arithmetic.js';
import { createCall } from './read-call.js';
import { createSyntheticWord, readWord } from './read-word.js';
import type { Scope } from './scope.js';
import type { Call, Step, Word } from './steps.js';

const COMPARISONS: Record<string, string> = {
  '<': '-lt',
  '<=': '-le',
  '>': '-gt',
  '>=': '-ge',
  '==': '-eq',
  '!=': '-ne',
};

/** `[[ … ]]` */
export function readTest(node: TestExpression, scope: Scope): Step {
  const createLiteral = (text: string): Word => createSyntheticWord(node, scope, undefined, text);
  return scope.shared.budget.runStep(() => {
    switch (node.type) {
      case 'TestUnary':
        return createCall(node, scope, 'test', [createLiteral(node.operator), readWord(node.operand, scope)]);
      case 'TestBinary': {
        const operands = [readWord(node.left, scope), readWord(node.right, scope)] as const;
        // In `[[ n -gt 9 ]]`, a name without `$` is a variable.
        if (Object.values(COMPARISONS).includes(node.operator))
          for (const operandWord of operands)
            if (operandWord.isKnown) operandWord.formula ??= parseSimpleFormula(operandWord.value);
        return createCall(node, scope, 'test', [operands[0], createLiteral(node.operator), operands[1]]);
      }
      case 'TestGroup':
        return readTest(node.expression, scope);
      case 'TestNot': {
        const body = readTest(node.operand, scope);
        return node.negations.length % 2 ? { kind: 'not', ...scope.getStepBase(node), body } : body;
      }
      case 'TestLogical': {
        const steps = node.operands.map((readOperand) => readTest(readOperand, scope));
        return { kind: 'chain', ...scope.getStepBase(node), steps, operators: steps.slice(1).map(() => node.operator) };
      }
    }
  });
}

/** `(( … ))` */
export function readArithmeticTest(node: ArithmeticExpression, scope: Scope): Step {
  const readOperand = (expression: ArithmeticExpression): Word => {
    const { formula, substitutions, assignments } = readArithmetic(expression, scope);
    return { ...createSyntheticWord(expression, scope, formula), substitutions: [...substitutions, ...assignments] };
  };
  const createComparison = (left: Word, operator: string, right: Word): Step =>
    createCall(node, scope, 'test', [left, createSyntheticWord(node, scope, undefined, operator), right]);
  return scope.shared.budget.runStep(() => {
    if (node.type === 'ArithmeticGroup') return readArithmeticTest(node.expression, scope);
    if (node.type === 'ArithmeticUnary' && node.operator === '!') {
      return { kind: 'not', ...scope.getStepBase(node), body: readArithmeticTest(node.operand, scope) };
    }
    if (node.type === 'ArithmeticBinary') {
      const { operator, left, right } = node;
      if (operator === '&&' || operator === '||') {
        const steps = [readArithmeticTest(left, scope), readArithmeticTest(right, scope)];
        return { kind: 'chain', ...scope.getStepBase(node), steps, operators: [operator] };
      }
      const comparison = COMPARISONS[operator];
      if (comparison) return createComparison(readOperand(left), comparison, readOperand(right));
    }
    return createComparison(readOperand(node), '-ne', createSyntheticWord(node, scope, 0, '0'));
  });
}

/** Splits `[ … ]` or `test …` at `-o`, `-a` and `!`. */
export function splitTest(call: Call): Step {
  const args = call.program === '[' ? call.args.slice(0, -1) : call.args;
  const { source, start, end, cwd } = call;
  const base = { source, start, end, cwd, redirects: [] };
  const splitWords = (words: Word[], operators: string[]): Step => {
    const [operator, ...higherPrecedence] = operators;
    if (!operator) {
      const isNegated = words[0]?.value === '!';
      const body: Call = {
        ...call,
        ...base,
        program: 'test',
        assignments: [],
        args: isNegated ? words.slice(1) : words,
      };
      return isNegated ? { kind: 'not', ...base, body } : body;
    }
    const groups: Word[][] = [[]];
    for (const word of words) word.value === operator && words.length > 3 ? groups.push([]) : groups.at(-1)?.push(word);
    if (groups.length === 1) return splitWords(words, higherPrecedence);
    const steps = groups.map((group) => splitWords(group, higherPrecedence));
    return { kind: 'chain', ...base, steps, operators: steps.slice(1).map(() => (operator === '-o' ? '||' : '&&')) };
  };
  return { ...splitWords(args, ['-o', '-a']), redirects: call.redirects };
}
