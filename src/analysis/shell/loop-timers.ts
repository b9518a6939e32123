// Loop bounds that come from a concurrent job.
import { killsOwnShell } from './flow.js';
import { hasOption } from './programs/options.js';
import { getSleepMs } from './programs/sleep.js';
import {
  type Call,
  collectCalls,
  collectSteps,
  getAncestors,
  hasDeadline,
  type Loop,
  type Step,
} from './syntax/steps.js';

/** `kill -0` or `ps -p` of a job that only sleeps, or is under `timeout`: the job is the loop's timer. */
export function probesTimedJob(call: Call): boolean {
  const isLivenessProbe = call.program === 'kill' ? hasOption(call, '-0') : call.program === 'ps';
  const [job, secondJob] = isLivenessProbe ? call.args.flatMap((word) => word.jobs) : [];
  if (!job || secondJob || getAncestors(job).some(({ kind }) => kind === 'loop')) return false;
  return collectSteps(job.body, (step) => !hasDeadline(step)).every((step) =>
    step.kind === 'call' ? Number.isFinite(getSleepMs(step)) : step.kind !== 'loop',
  );
}

const firstWatchdogs = new WeakMap<Step, Step | undefined>();

/**
 * True if a job such as `(sleep 60; kill $$) &` starts before `loop`. Such a job cannot stop a loop inside another job.
 */
export function hasWatchdog(loop: Loop): boolean {
  const ancestors = getAncestors(loop);
  if (ancestors.some(({ kind }) => kind === 'job')) return false;
  return ancestors.some((ancestor, index) => {
    if (ancestor.kind !== 'list') return false;
    const firstWatchdog = firstWatchdogs.getOrInsertComputed(ancestor, () => ancestor.steps.find(isWatchdog));
    return (firstWatchdog?.end ?? Infinity) <= (ancestors[index - 1] as Step).start;
  });
}

const isWatchdog = (step: Step): boolean => step.kind === 'job' && collectCalls(step).some(killsOwnShell);
