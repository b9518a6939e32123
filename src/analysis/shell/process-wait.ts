import { canLoopRepeat, FAILS, PASSES } from './flow.js';
import { findBlockers } from './lifetime.js';
import { hasOption } from './programs/options.js';
import { type Call, collectCalls, type Loop, type Step } from './syntax/steps.js';
import { getLoopProbes, getWaitTargets } from './wait-targets.js';

const PROCESS_LISTER = /^(jobs|ps|pgrep|pidof)$/;

/** True if `loop` is equivalent to `wait`: it ends when a process exits, and that process is not known to be endless. */
export function waitsForProcessExit(loop: Loop): boolean {
  const jobs = getLoopProbes(loop).flatMap(({ args }) => args.flatMap((word) => word.jobs));
  if (!loop.test || jobs.some((job) => findBlockers(job.body).length > 0)) return false;
  return (
    isProcessListPipeline(loop.test) ||
    !canLoopRepeat(loop.test, loop.body, getOutcomeAfterExit) ||
    getWaitTargets({ kind: 'loop', step: loop }).every(({ kind }) => kind === 'pattern')
  );
}

/** As in `ps aux | grep train | grep -v grep`. */
function isProcessListPipeline(step: Step): boolean {
  if (step.kind !== 'list' && step.kind !== 'pipeline') return false;
  const [first] = step.steps;
  if (step.kind === 'list') return step.steps.length === 1 && isProcessListPipeline(first as Step);
  return first?.kind === 'call' && PROCESS_LISTER.test(first.program);
}

/** The outcome of `call` once the processes that it probes have exited; `undefined` if it probes none. */
function getOutcomeAfterExit(call: Call): number | undefined {
  if (call.program === 'kill') return hasOption(call, '-0') ? FAILS : undefined;
  if (call.program !== 'test') return PROCESS_LISTER.test(call.program) ? FAILS : undefined;
  const values = call.args.map(({ value }) => value);
  if (/^-[de] \/proc\/[^/]+$/.test(values.join(' '))) return FAILS;
  if (!collectCalls(call).some(({ program }) => PROCESS_LISTER.test(program))) return undefined;
  // The list is then empty, and its line count is 0.
  return values.some((value) => /^(-z|-eq|-lt|-le|==?)$/.test(value)) ? PASSES : FAILS;
}
