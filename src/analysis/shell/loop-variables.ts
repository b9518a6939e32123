import { canLoopRepeat } from './flow.js';
import { evaluateFormula, type Formula, getVariableNames, isClockVariable } from './syntax/formula.js';
import type { Assignment, Call, Step } from './syntax/steps.js';

export interface LoopExtent {
  iterationCount?: number | undefined;
  ms?: number | undefined;
}

// The value of a counter or clock in the limit, and a difference that only such a value can produce.
const DIVERGED_VALUE = 1e30;
const DIVERGENCE_THRESHOLD = 1e20;
/** Limits the recursion through dependent variables. */
const MAX_TRACKED_VARIABLES = 64;

/** Evaluates the variables of one loop as its iteration count tends to infinity. */
export class LoopVariables {
  readonly #assignmentsByName = new Map<string, Assignment[]>();
  readonly #strides = new Map<string, number>();
  readonly #limits = new Map<string, number>();

  /** `calls` are those that run in the loop's own shell. */
  constructor(
    private readonly test: Step,
    private readonly body: Step,
    calls: Call[],
  ) {
    for (const assignment of calls.flatMap((call) => call.assignments)) {
      this.#assignmentsByName.getOrInsert(assignment.name, []).push(assignment);
    }
  }

  get counters(): string[] {
    return [...this.#assignmentsByName]
      .filter(([, assignments]) => assignments.some(isSelfReferential))
      .map(([name]) => name);
  }

  /** The change in `name` per iteration. 0 unless it changes in one direction on every path that repeats. */
  getStride(name: string): number {
    if (!this.#strides.has(name)) {
      const assignments = new Set(this.#assignmentsByName.get(name));
      const [first = 0, ...others] = [...assignments].map((assignment) => this.#getDelta(assignment));
      const canSkip = (): boolean =>
        canLoopRepeat(this.test, this.body, (call) =>
          call.assignments.some((item) => assignments.has(item)) ? 0 : undefined,
        );
      this.#strides.set(
        name,
        first && others.every((delta) => Math.sign(delta) === Math.sign(first)) && !canSkip() ? first : 0,
      );
    }
    return this.#strides.get(name) as number;
  }

  /** The result of a comparison in the limit. `undefined` for any other call, or if the result does not converge. */
  evaluateAtLimit({ program, args }: Call): boolean | undefined {
    const [left, operator, right] = args;
    if (program !== 'test' || !left || !operator || !right || args.length > 3) return undefined;
    const isEqual = /^(-eq|==?)$/.test(operator.value) ? true : /^(-ne|!=)$/.test(operator.value) ? false : undefined;
    if (typeof left.formula === 'object' && /^[<>]/.test(left.formula.operator) && isEqual !== undefined) {
      // `bc` prints 1 for a comparison that holds.
      const sign = this.#compareAtLimit(left.formula.left, left.formula.right);
      const printed = Number(sign < 0 === left.formula.operator.startsWith('<'));
      return sign === 0 ? undefined : (printed === right.initialValue) === isEqual;
    }
    const sign = this.#compareAtLimit(left.formula, right.formula);
    if (sign === 0) return undefined;
    if (/^(-lt|-le|<)$/.test(operator.value)) return sign < 0;
    if (/^(-gt|-ge|>)$/.test(operator.value)) return sign > 0;
    // A counter reaches the compared value unless it starts past it.
    return ((left.initialValue ?? NaN) - (right.initialValue ?? NaN)) * sign > 0 ? undefined : isEqual;
  }

  /** The iteration count or time until the comparison converges, if it can be computed. */
  getExtent({ args: [left, , right] }: Call): LoopExtent {
    const difference = Math.abs((left?.initialValue ?? NaN) - (right?.initialValue ?? NaN));
    const divergingNames = [left, right]
      .flatMap((word) => getVariableNames(word?.formula))
      .filter((name) => Math.abs(this.#getLimit(name)) > DIVERGENCE_THRESHOLD);
    const [name] = divergingNames;
    if (Number.isNaN(difference) || name === undefined || divergingNames.length > 1) return {};
    const [assignment] = this.#assignmentsByName.get(name) ?? [];
    if (!assignment)
      return [left, right].some((word) => hasNonAdditiveOperator(word?.formula)) ? {} : { ms: difference * 1000 };
    // A stride other than 1 may come from a multiplication, or from an assumed variable value.
    const formula = assignment.value.formula;
    const isUnitStride = typeof formula === 'object' && formula.right === 1 && Math.abs(this.getStride(name)) === 1;
    return isUnitStride ? { iterationCount: difference + 1 } : {};
  }

  /** 1 or -1 if `left - right` diverges to that sign, otherwise 0. */
  #compareAtLimit(left: Formula, right: Formula): number {
    const difference = evaluateFormula({ operator: '-', left, right }, (name) => this.#getLimit(name));
    return Math.abs(difference) > DIVERGENCE_THRESHOLD ? Math.sign(difference) : 0;
  }

  /** A variable that does not diverge evaluates to 1. */
  #getLimit(name: string | undefined): number {
    if (name === undefined || (this.#limits.size >= MAX_TRACKED_VARIABLES && !this.#limits.has(name))) return 1;
    if (!this.#limits.has(name)) {
      this.#limits.set(name, 1);
      const [firstAssignment, secondAssignment] = this.#assignmentsByName.get(name) ?? [];
      const stride = this.getStride(name);
      if (stride) this.#limits.set(name, Math.sign(stride) * DIVERGED_VALUE);
      else if (!firstAssignment && isClockVariable(name)) this.#limits.set(name, DIVERGED_VALUE);
      else if (firstAssignment && !secondAssignment && !isSelfReferential(firstAssignment))
        this.#limits.set(
          name,
          evaluateFormula(firstAssignment.value.formula, (item) => this.#getLimit(item)),
        );
    }
    return this.#limits.get(name) as number;
  }

  #getDelta(assignment: Assignment): number {
    if (!isSelfReferential(assignment)) return 0;
    const SAMPLE_VALUE = 1000;
    // A command's output may be 0 in every iteration.
    const isCommandOutput = (name: string): boolean =>
      (this.#assignmentsByName.get(name) ?? []).some(
        ({ value }) => value.formula === undefined && value.substitutions.length > 0,
      );
    const resolveVariable = (name?: string): number =>
      name === assignment.name ? SAMPLE_VALUE : name && isCommandOutput(name) ? 0 : 1;
    return evaluateFormula(assignment.value.formula, resolveVariable) - SAMPLE_VALUE || 0;
  }
}

const isSelfReferential = ({ name, value }: Assignment): boolean => getVariableNames(value.formula).includes(name);

const hasNonAdditiveOperator = (formula: Formula): boolean =>
  typeof formula === 'object' &&
  (!/^[-+]$/.test(formula.operator) || hasNonAdditiveOperator(formula.left) || hasNonAdditiveOperator(formula.right));
