import { getLoopBound } from './loop-bound.js';
import { findEndlessProgram } from './programs/endless.js';
import type { EndlessProgram } from './programs/endless-pattern.js';
import { hasOption } from './programs/options.js';
import { isKillCall, isReadOnlyCall } from './programs/read-only-programs.js';
import { getSleepMs, isSleepCall } from './programs/sleep.js';
import { getPipeReaders, getStdinSource } from './streams.js';
import {
  type Call,
  collectCalls,
  collectSteps,
  getAncestors,
  getChildren,
  hasDeadline,
  type Job,
  type Loop,
  type Step,
} from './syntax/steps.js';

/** A step that may never end. */
export type Blocker = { kind: 'loop'; step: Loop } | { kind: 'endless'; step: Call; endless: EndlessProgram };

export const isUnderDeadline = (step: Step): boolean => getAncestors(step).some(hasDeadline);

/** The innermost `&` job that contains `step`. */
export const getEnclosingJob = (step: Step): Job | undefined =>
  getAncestors(step).find((ancestor) => ancestor.kind === 'job');

export function getBlocker(step: Step): Blocker | undefined {
  if (step.kind === 'loop') return getLoopBound(step).kind === 'none' ? { kind: 'loop', step } : undefined;
  const endless = step.kind === 'call' ? findEndlessProgram(step) : undefined;
  return step.kind === 'call' && endless && !isTerminatedByPipe(step, endless)
    ? { kind: 'endless', step, endless }
    : undefined;
}

/** The blockers in `root` that have no deadline. A job is included only if the shell waits for it. */
export const findBlockers = (root: Step): Blocker[] =>
  getAwaitedSteps(root, (step) => !hasDeadline(step)).flatMap((step) => getBlocker(step) ?? []);

/** Excludes what justifies no signal: a heuristic match such as `npm start`, and `docker logs -f build && publish`. */
export const findDefiniteBlockers = (root: Step): Blocker[] =>
  findBlockers(root).filter(
    (blocker) =>
      blocker.kind === 'loop' ||
      !(blocker.endless.isHeuristic || (blocker.endless.mayEnd && hasWorkAfter(blocker.step, root))),
  );

function hasWorkAfter(call: Call, root: Step): boolean {
  const calls = collectCalls(root);
  const readers = new Set(getPipeReaders(call).flatMap((reader) => collectCalls(reader)));
  return calls.slice(calls.indexOf(call) + 1).some((later) => !readers.has(later) && !isReadOnlyCall(later));
}

/** The steps that must end before `root` does. */
export function getAwaitedSteps(root: Step, shouldEnter: (step: Step) => boolean = () => true): Step[] {
  return collectSteps(
    root,
    (step) => shouldEnter(step) && (step === root || step.kind !== 'job' || getJobDisposition(step) === 'awaited'),
  );
}

const dispositionCache = new WeakMap<Step, Map<Job, 'awaited' | 'killed'>>();

/** Whether the shell later waits for `job` or kills it. The first matching `kill` or `wait` decides. */
export function getJobDisposition(job: Job): 'awaited' | 'killed' | 'left' {
  const root = getAncestors(job).at(-1) as Step;
  return dispositionCache.getOrInsertComputed(root, computeJobDispositions).get(job) ?? 'left';
}

function computeJobDispositions(root: Step): Map<Job, 'awaited' | 'killed'> {
  const dispositions = new Map<Job, 'awaited' | 'killed'>();
  const pendingJobs = new Set<Job>();
  // A kill by name can match a program, but not a shell loop.
  const loopFreeJobs: Job[] = [];
  for (const step of collectSteps(root)) {
    if (step.kind === 'job') pendingJobs.add(step);
    if (step.kind === 'job' && collectSteps(step).every(({ kind }) => kind !== 'loop')) loopFreeJobs.push(step);
    if (step.kind !== 'call' || pendingJobs.size === 0) continue;
    const isKill = isKillCall(step) || step.program === 'pkill' || step.program === 'killall';
    if (!isKill && step.program !== 'wait') continue;
    if (getAncestors(step).some((ancestor) => ancestor.kind === 'wrapper' && ancestor.program === 'trap' && !isKill))
      continue;
    const namedJobs = step.args.flatMap((word) => word.jobs);
    const targetsAllJobs = namedJobs.length === 0 && (isKill ? !readsJobTable(step) : step.args.length === 0);
    const targetJobs = !targetsAllJobs ? namedJobs : isKill ? loopFreeJobs.splice(0) : pendingJobs;
    for (const job of targetJobs) {
      // `wait` without arguments covers only its own shell's jobs; `wait -n` only the first to exit.
      if (!isKill && (getEnclosingShell(job) !== getEnclosingShell(step) || hasOption(step, '-n'))) continue;
      if (pendingJobs.delete(job)) dispositions.set(job, isKill ? 'killed' : 'awaited');
    }
  }
  return dispositions;
}

const readsJobTable = (kill: Call): boolean =>
  kill.args.some(({ value }) => value.startsWith('%')) || collectCalls(kill).some(({ program }) => program === 'jobs');

const getEnclosingShell = (step: Step): Step | undefined =>
  getAncestors(step)
    .slice(1)
    .find((ancestor) => ancestor.kind === 'job' || (ancestor.kind === 'wrapper' && ancestor.location !== 'here'));

/** The sum of the sleeps and timeouts in `step`. NaN if any is unknown. */
export function getDeclaredDurationMs(step: Step): number {
  if (step.kind === 'wrapper' && step.deadline) return step.deadline.ms ?? NaN;
  if (step.kind === 'job' && getJobDisposition(step) !== 'awaited') return 0;
  if (step.kind === 'call' && isSleepCall(step)) return getSleepMs(step);
  const childrenMs = getChildren(step).reduce((sum, child) => sum + getDeclaredDurationMs(child), 0);
  if (step.kind !== 'loop' || childrenMs === 0) return childrenMs;
  const bound = getLoopBound(step);
  return bound.kind === 'bounded' ? (bound.ms ?? childrenMs * (bound.iterationCount ?? NaN)) : NaN;
}

/** True if `root` does work that no timeout covers, so its sleeps do not bound its duration. */
export const hasWorkWithoutTimeout = (root: Step): boolean =>
  getAwaitedSteps(root, (step) => !hasDeadline(step)).some((step) => step.kind === 'call' && !isReadOnlyCall(step));

function isTerminatedByPipe(call: Call, { writesContinuously, mayUseStdio }: EndlessProgram): boolean {
  if (mayUseStdio && hasFiniteInput(call)) return true;
  // `tail -f` stops following when it reads from a pipe.
  if (
    call.program === 'tail' &&
    getStdinSource(call)?.parent?.kind === 'pipeline' &&
    call.args.every(({ value }) => /^[-+\d]/.test(value))
  )
    return true;
  if (!writesContinuously) return false;
  const readers = getPipeReaders(call).flatMap((reader) => collectCalls(reader));
  if (call.program === 'yes') return readers.length > 0 || call.parent?.parent?.kind === 'wrapper';
  return readers.some(
    (reader) => reader.program === 'head' || (reader.program === 'grep' && hasOption(reader, '-m -q')),
  );
}

function hasFiniteInput(call: Call): boolean {
  const input = getStdinSource(call);
  const isNull = input?.redirects.some(({ operator, target }) => operator === '<' && target.value === '/dev/null');
  return input !== undefined && !isNull;
}
