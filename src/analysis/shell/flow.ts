import { type Call, getChildren, isSubshell, type Step } from './syntax/steps.js';

// Bit flags for the possible outcomes of a step. An outcome that exits the loop has no flag.
export const PASSES = 1;
export const FAILS = 2;
const CONTINUES = 4;
const PASSES_OR_FAILS = PASSES | FAILS;
const RETURNS_PASS = 8;
const RETURNS_FAIL = 16;
/** A `break` or `continue` that belongs to an inner loop. */
const JUMPS_IN_INNER_LOOP = 32;

/** Returns the outcome flags of `call`, or `undefined` for the default. */
export type OutcomeResolver = (call: Call) => number | undefined;

/** True if some path through `test` and `body` reaches the next iteration. */
export function canLoopRepeat(test: Step, body: Step, resolveOutcome: OutcomeResolver): boolean {
  return (
    (getOutcomes(test, resolveOutcome, 0) & PASSES) !== 0 &&
    (getOutcomes(body, resolveOutcome, 0) & (PASSES_OR_FAILS | CONTINUES)) !== 0
  );
}

export const killsOwnShell = ({ program, args }: Call): boolean =>
  program === 'kill' && args.at(-1)?.value === '$$' && args[0]?.value !== '-0';

/** `depth` is the number of loops between `step` and the analyzed loop. */
function getOutcomes(step: Step, resolveOutcome: OutcomeResolver, depth: number): number {
  const getChildOutcomes = (inner: Step): number => getOutcomes(inner, resolveOutcome, depth);
  // A subshell propagates its status. A wrapper such as `ssh host true` can itself fail.
  if (isSubshell(step))
    return step.kind === 'wrapper' && step.program === '()'
      ? getChildOutcomes(step.body) & PASSES_OR_FAILS || PASSES_OR_FAILS
      : PASSES_OR_FAILS;
  switch (step.kind) {
    case 'call':
      return getChildren(step).some((inner) => getChildOutcomes(inner) === 0)
        ? 0
        : (resolveOutcome(step) ?? getBuiltinOutcomes(step, depth));
    case 'not': {
      const inner = getChildOutcomes(step.body);
      return (inner & ~PASSES_OR_FAILS) | (inner & PASSES ? FAILS : 0) | (inner & FAILS ? PASSES : 0);
    }
    case 'wrapper': {
      const inner = getChildOutcomes(step.body);
      if (step.program !== 'function') return inner;
      return (
        (inner & (PASSES_OR_FAILS | CONTINUES | JUMPS_IN_INNER_LOOP)) |
        (inner & RETURNS_PASS ? PASSES : 0) |
        (inner & RETURNS_FAIL ? FAILS : 0)
      );
    }
    case 'loop': {
      const inner = getOutcomes(step.body, resolveOutcome, depth + 1);
      const runsAtLeastOnce = !step.test && step.items.some((item) => item.isKnown && item.value !== '');
      return (
        (inner & ~(PASSES_OR_FAILS | JUMPS_IN_INNER_LOOP)) |
        (!runsAtLeastOnce || inner & (PASSES_OR_FAILS | JUMPS_IN_INNER_LOOP) ? PASSES_OR_FAILS : 0)
      );
    }
    case 'branch': {
      let result = 0;
      for (const { test, body } of step.arms) {
        const testOutcomes = test ? getChildOutcomes(test) : PASSES;
        result |= (testOutcomes & ~PASSES_OR_FAILS) | (testOutcomes & PASSES ? getChildOutcomes(body) : 0);
        if (!(testOutcomes & FAILS)) return result;
      }
      return result | PASSES;
    }
    case 'job':
      return PASSES;
    default:
      return step.steps.reduce((result, next, index) => {
        const operator = step.kind === 'chain' ? step.operators[index - 1] : undefined;
        const requiredOutcome = operator === '&&' ? PASSES : operator === '||' ? FAILS : PASSES_OR_FAILS;
        return result & requiredOutcome ? (result & ~requiredOutcome) | getChildOutcomes(next) : result;
      }, PASSES);
  }
}

function getBuiltinOutcomes(call: Call, depth: number): number {
  const { program, args, redirects } = call;
  const [first] = args;
  if (redirects.some(({ target }) => /^\/dev\/(tcp|udp)\//.test(target.value))) return PASSES_OR_FAILS;
  switch (program) {
    case 'exit':
      return 0;
    case 'kill':
      return killsOwnShell(call) ? 0 : PASSES_OR_FAILS;
    case 'return':
      return !first?.isKnown ? RETURNS_PASS | RETURNS_FAIL : first.value === '0' ? RETURNS_PASS : RETURNS_FAIL;
    case 'break':
      return (first?.initialValue ?? 1) > depth ? 0 : JUMPS_IN_INNER_LOOP;
    case 'continue':
      return (first?.initialValue ?? 1) > depth ? CONTINUES : JUMPS_IN_INNER_LOOP;
    case 'false':
      return FAILS;
    case 'true':
    case ':':
    case 'echo':
    case 'printf':
    case 'sleep':
      return PASSES;
    case 'test':
      if (args.length === 1 && first?.isKnown) return first.value ? PASSES : FAILS;
      return args.length === 3 &&
        args[1]?.value === '-ne' &&
        first?.isKnown &&
        first.initialValue === 1 &&
        args[2]?.value === '0'
        ? PASSES
        : PASSES_OR_FAILS;
    default:
      return PASSES_OR_FAILS;
  }
}
