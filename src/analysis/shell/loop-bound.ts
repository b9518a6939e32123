import { canLoopRepeat, FAILS, killsOwnShell, type OutcomeResolver, PASSES } from './flow.js';
import { isWaitOrRetryLoop } from './loop-purpose.js';
import { hasWatchdog, probesTimedJob } from './loop-timers.js';
import { type LoopExtent, LoopVariables } from './loop-variables.js';
import { hasOption } from './programs/options.js';
import { isKillCall } from './programs/read-only-programs.js';
import { getSleepMs, isSleepCall } from './programs/sleep.js';
import { getStdinSource } from './streams.js';
import { type Call, collectCalls, getAncestors, getWords, isSubshell, type Loop, type Step } from './syntax/steps.js';

export type LoopBound =
  | { kind: 'none' }
  /** A list, counter or deadline ends the loop, after `iterationCount` or `ms` if known. */
  | ({ kind: 'bounded' } & LoopExtent)
  /** The loop consumes input or computes, and does not wait. */
  | { kind: 'progress' };

const MAX_COUNTERS = 32;

const boundCache = new WeakMap<Loop, LoopBound>();

/**
 * A loop is bounded if it cannot repeat once the clock and its counters tend to infinity. This covers a test in the
 * condition or the body, in either polarity, and rejects false bounds: a counter that is reset, skipped, incremented in
 * a subshell or never tested, and a deadline that is recomputed.
 */
export function getLoopBound(loop: Loop): LoopBound {
  return boundCache.getOrInsertComputed(loop, ({ test }) =>
    test ? computeWhileBound(loop, test) : { kind: 'bounded', iterationCount: countItems(loop) },
  );
}

/** NaN if a sleep duration is unknown. */
export const getIterationSleepMs = (loop: Loop): number =>
  collectCalls(loop)
    .filter(isSleepCall)
    .reduce((sum, call) => sum + getSleepMs(call), 0);

function computeWhileBound(loop: Loop, test: Step): LoopBound {
  if (hasWatchdog(loop)) return { kind: 'bounded' };
  const sameShellCalls = [test, loop.body].flatMap((part) => collectCalls(part, (step) => !isSubshell(step)));
  const variables = new LoopVariables(test, loop.body, sameShellCalls);
  if (variables.counters.length > MAX_COUNTERS) return { kind: 'progress' };
  const readers = new Set(sameShellCalls.filter((call) => consumesFiniteInput(call, loop)));
  const exhaustedNames = new Set([...readers].flatMap((call) => call.assignments.map(({ name }) => name)));
  for (const name of variables.counters)
    if (variables.getStride(name) < 0) exhaustedNames.add(name === '#' ? '1' : name);
  const testedNames = new Set(
    collectCalls(test)
      .flatMap(getWords)
      .flatMap((word) => word.variableNames),
  );
  const limitTests = new Set(collectCalls(loop).filter((call) => variables.evaluateAtLimit(call) !== undefined));
  const hasErrexit = limitTests.size > 0 && isUnderErrexit(loop);
  const limitAncestors = new Set([...limitTests].flatMap(getAncestors));

  const resolveOutcome: OutcomeResolver = (call) => {
    if (readers.has(call) || isNonEmptyTest(call, exhaustedNames) || probesTimedJob(call)) return FAILS;
    if (limitTests.has(call))
      return variables.evaluateAtLimit(call) ? PASSES : hasErrexit && isTopLevelInBody(call, loop) ? 0 : FAILS;
    const guard = getGuard(call);
    if (!guard || !limitAncestors.has(guard)) return undefined;
    // `done=1` ends `until [ "$done" ]`.
    if (call.assignments.some(({ name, value }) => testedNames.has(name) && value.isKnown)) return 0;
    // Assumes that `tail` in `[ $n -gt 30 ] && tail app.log && exit 1` succeeds: it is not the wait condition.
    if (killsOwnShell(call)) return 0;
    return /^(cat|tail|head|pkill|rm|touch|logger|docker|kubectl)$/.test(call.program) || isKillCall(call)
      ? PASSES
      : undefined;
  };
  if (canLoopRepeat(test, loop.body, resolveOutcome))
    return { kind: isWaitOrRetryLoop(loop, test) ? 'none' : 'progress' };
  const [limitTest] = limitTests;
  return limitTest
    ? { kind: 'bounded', ...(limitTests.size === 1 && variables.getExtent(limitTest)) }
    : { kind: 'progress' };
}

/** Matches `[ -n "$name" ]` or `[ "$name" != "" ]` for one of `names`. */
function isNonEmptyTest({ program, args }: Call, names: Set<string>): boolean {
  const shape =
    program === 'test' ? args.map((word) => (names.has(word.variableNames[0] ?? '') ? '$' : word.value)).join(' ') : '';
  return /^(-n \$|\$|\$ != )$/.test(shape);
}

/** The test that guards `call` in an `if` or a chain. */
function getGuard(call: Call): Step | undefined {
  const inner = call.parent?.kind === 'list' ? call.parent : call;
  const { parent } = inner;
  if (parent?.kind === 'branch') return parent.arms.find(({ body }) => body === inner)?.test;
  return parent?.kind === 'chain' && parent.steps[0] !== inner ? parent.steps[0] : undefined;
}

/** Under `set -e` or a trap that exits on ERR, a failing top-level test exits the shell. */
const isUnderErrexit = (loop: Loop): boolean =>
  getAncestors(loop).some(
    (ancestor) => ancestor.kind === 'list' && ancestor.steps.some((step) => step.kind === 'call' && setsErrexit(step)),
  );

const setsErrexit = (call: Call): boolean =>
  call.program === 'set'
    ? hasOption(call, '-e') || call.args.some(({ value }) => value === 'errexit')
    : call.program === 'trap' && call.args.at(-1)?.value === 'ERR' && /\bexit\b/.test(call.args[0]?.value ?? '');

function isTopLevelInBody(call: Call, loop: Loop): boolean {
  const ancestors = getAncestors(call);
  const intermediateSteps = ancestors.slice(1, ancestors.indexOf(loop));
  return intermediateSteps.at(-1) === loop.body && intermediateSteps.every(({ kind }) => kind === 'list');
}

/** `read` reaches EOF, unless its input is `yes` or is reopened in each iteration. */
function consumesFiniteInput(call: Call, loop: Loop): boolean {
  if (call.program !== 'read' || isSleepCall(call)) return call.program === 'getopts';
  const input = getStdinSource(call);
  const stages = input?.parent?.kind === 'pipeline' ? input.parent.steps : [];
  if (stages.length === 2 && stages[0]?.kind === 'call' && stages[0].program === 'yes') return false;
  if (!input || input === loop || input.redirects.some(({ operator }) => operator === '<&')) return true;
  return !getAncestors(input).includes(loop);
}

function countItems({ items }: Loop): number | undefined {
  const counts = items.map((item) => {
    if (item.isKnown) return 1;
    const range = /^\{(\d+)\.\.(\d+)\}$|^\$\(seq (?:(\d+) )?(\d+)\)$/.exec(item.value);
    return range ? Math.abs(Number(range[2] ?? range[4]) - Number(range[1] ?? range[3] ?? 1)) + 1 : NaN;
  });
  return counts.reduce((sum, count) => sum + count, 0) || undefined;
}
