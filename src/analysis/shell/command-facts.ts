import type { CommandFacts, DetachedJob, Lifetime } from '../../core/command.js';
import { getWrittenPaths } from './files.js';
import {
  type Blocker,
  findDefiniteBlockers,
  getAwaitedSteps,
  getDeclaredDurationMs,
  getJobDisposition,
  hasWorkWithoutTimeout,
} from './lifetime.js';
import { parseCommand } from './parse-command.js';
import { isControlCall, isReadOnlyCall } from './programs/read-only-programs.js';
import { getPipeReaders } from './streams.js';
import { getSourceText } from './syntax/source.js';
import {
  type Call,
  collectCalls,
  collectSteps,
  getAncestors,
  getOutermostWrapper,
  getWords,
  type Job,
  type Loop,
  type Step,
} from './syntax/steps.js';
import { getLoopProbes, getWaitTargets } from './wait-targets.js';

/** Statically analyzes `command`. Never throws. */
export function computeCommandFacts(command: string): CommandFacts {
  const parsed = parseCommand(command);
  if (parsed.kind === 'unknown')
    return {
      lifetime: { kind: 'unknown' },
      waitsOn: [],
      sleepsOutsideWait: Infinity,
      workers: [],
      writes: [],
      detached: [],
    };
  const { root, steps } = parsed;
  const blockers = findDefiniteBlockers(root);
  const targets = blockers.flatMap(getWaitTargets);
  const facts: CommandFacts = {
    lifetime: getLifetime(root, blockers),
    waitsOn: [...new Map(targets.map((target) => [JSON.stringify(target), target])).values()],
    sleepsOutsideWait: countSleepsOutsideWait(steps, blockers[0]?.step),
    workers: getWorkerPrograms(steps, blockers),
    writes: getWrittenPaths(steps),
    detached: steps.flatMap((step) =>
      step.kind === 'job' && getJobDisposition(step) !== 'awaited' ? describeDetachedJob(step) : [],
    ),
  };
  const decides = blockers[0]?.kind === 'loop' ? getExitTiming(blockers[0].step) : undefined;
  if (decides) facts.decides = decides;
  const ms = getDeclaredDurationMs(root);
  if (facts.lifetime.kind === 'work' && ms > 0 && ms < Infinity) facts.declaredMs = ms;
  if (blockers.length > 0) facts.waitKey = blockers.map(getWaitKey).join('\n');
  return facts;
}

function getLifetime(root: Step, [first]: Blocker[]): Lifetime {
  if (first?.kind === 'loop') return { kind: 'unbounded', loop: getSourceText(first.step) };
  if (first) {
    const { role, mayEnd } = first.endless;
    return { kind: 'endless', role, text: getSourceText(getOutermostWrapper(first.step)), ...(mayEnd && { mayEnd }) };
  }
  const ms = getDeclaredDurationMs(root);
  if (ms === 0 || hasWorkWithoutTimeout(root)) return { kind: 'work' };
  return Number.isFinite(ms) ? { kind: 'deadline', ms } : { kind: 'deadline' };
}

const describeDetachedJob = (job: Job): DetachedJob => ({
  text: getSourceText(job),
  lifetime: getLifetime(job.body, findDefiniteBlockers(job.body)),
  writes: getWrittenPaths(collectSteps(job)),
});

function getWorkerPrograms(steps: Step[], blockers: Blocker[]): string[] {
  const waitSteps = new Set<Step>(
    blockers.flatMap((blocker) =>
      blocker.kind === 'loop' ? getLoopProbes(blocker.step).filter(isStatusQuery) : blocker.step,
    ),
  );
  const programs = steps.flatMap((step) =>
    step.kind === 'call' && !waitSteps.has(step) && !isReadOnlyCall(step) ? step.program : [],
  );
  return [...new Set(programs)].filter((program) => !/^(kill|pkill|tee)$/.test(program));
}

/** A probe that is not a known read-only program may be the work itself, as in `until ./train.sh; do sleep 5; done`. */
function isStatusQuery(probe: Call): boolean {
  if (
    /check|status|health|ready|probe|ping|^(psql|mysql|mongosh|sqlite3|redis-cli|aws|gcloud|az|adb)$/.test(
      probe.program,
    )
  )
    return true;
  const ancestors = getAncestors(probe);
  return (
    ancestors.some((ancestor) => ancestor.kind === 'call' && ancestor.program === 'test') ||
    getPipeReaders(probe).some((reader) => reader.kind === 'call' && /^(e?grep|jq)$/.test(reader.program))
  );
}

function countSleepsOutsideWait(steps: Step[], wait: Step | undefined): number {
  const enclosingLoops = steps.flatMap((step) =>
    step.kind === 'call' && step.program === 'sleep' ? [getAncestors(step).filter(({ kind }) => kind === 'loop')] : [],
  );
  if (enclosingLoops.some((loops) => loops.some((loop) => loop !== wait))) return Infinity;
  return enclosingLoops.length - (enclosingLoops.some((loops) => loops.length > 0) ? 1 : 0);
}

function getExitTiming(loop: Loop): CommandFacts['decides'] {
  const calls = collectCalls(loop);
  const lastSleepIndex = calls.findLastIndex(({ program }) => program === 'sleep');
  const readNames = new Set<string>();
  for (const call of calls.slice(0, Math.max(0, lastSleepIndex))) {
    if (call.assignments.some(({ name, value }) => value.substitutions.length > 0 && readNames.has(name)))
      return 'after-sleep';
    for (const word of getWords(call)) for (const name of word.variableNames) readNames.add(name);
  }
  const body = collectCalls(loop.body);
  const onlySleeps = body.every(({ program }) => /^(sleep|echo|printf|date)$/.test(program));
  return onlySleeps && body.includes(calls[lastSleepIndex] as Call) ? 'at-once' : undefined;
}

function getWaitKey(blocker: Blocker): string {
  const calls = blocker.kind === 'loop' ? getLoopProbes(blocker.step) : [blocker.step];
  const probes = calls.filter((call) => !isControlCall(call) || call.program === 'test');
  const keyCalls =
    probes.length > 0
      ? probes
      : getAwaitedSteps(blocker.step).filter((step): step is Call => step.kind === 'call' && !isControlCall(step));
  const formatCall = ({ program, args, cwd }: Call): string =>
    [
      cwd,
      program,
      ...args.map((word) =>
        word.substitutions.length > 0 || (program === 'test' && !word.isKnown && word.segments.length === 1)
          ? '$'
          : word.value,
      ),
    ]
      .join(' ')
      .trim();
  return keyCalls.map(formatCall).join('; ') || 'forever';
}
