import type { ArithmeticExpression } from 'unbash';
import { type Formula, parseSimpleFormula } from './formula.js';
import { assignVariable, createCall } from './read-call.js';
import { createSyntheticWord, getOutputFormula, readSubstitution, readWord } from './read-word.js';
import type { Scope } from './scope.js';
import type { Step } from './steps.js';

export interface Arithmetic {
  formula: Formula;
  substitutions: Step[];
  /** `n++` and `n += 2`, as calls that only assign. */
  assignments: Step[];
}

export function readArithmetic(expression: ArithmeticExpression | undefined, scope: Scope): Arithmetic {
  const substitutions: Step[] = [];
  const assignments: Step[] = [];
  const recordAssignment = (node: ArithmeticExpression, name: Formula, formula: Formula): Formula => {
    if (typeof name !== 'string') return undefined;
    const assignment = assignVariable(name, createSyntheticWord(node, scope, formula), scope);
    assignments.push({ ...createCall(node, scope, '', []), assignments: [assignment] });
    return name;
  };
  const readExpression = (node: ArithmeticExpression | undefined): Formula =>
    scope.shared.budget.runStep(() => {
      switch (node?.type) {
        case 'ArithmeticGroup':
          return readExpression(node.expression);
        case 'ArithmeticWord': {
          if (!node.parts) return parseSimpleFormula(node.value);
          const word = readWord({ ...node, pos: node.pos, end: node.end, text: node.value, parts: node.parts }, scope);
          substitutions.push(...word.substitutions);
          return word.formula;
        }
        case 'ArithmeticCommandExpansion': {
          const steps = readSubstitution(node, scope);
          substitutions.push(...steps);
          return getOutputFormula(steps);
        }
        case 'ArithmeticUnary': {
          const operand = readExpression(node.operand);
          if (node.operator.length === 1) return { operator: node.operator, left: 0, right: operand };
          return recordAssignment(node, operand, { operator: node.operator.charAt(0), left: operand, right: 1 });
        }
        case 'ArithmeticBinary': {
          const { operator } = node;
          const [left, right] = [readExpression(node.left), readExpression(node.right)];
          if (operator === '=') return recordAssignment(node, left, right);
          if (/^([-+*/%]|<<|>>)=$/.test(operator))
            return recordAssignment(node, left, { operator: operator.slice(0, -1), left, right });
          return { operator, left, right };
        }
        case 'ArithmeticTernary':
          return { operator: '?', left: readExpression(node.consequent), right: readExpression(node.alternate) };
        default:
          return undefined;
      }
    });
  return { formula: readExpression(expression), substitutions, assignments };
}
