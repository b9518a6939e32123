// Finds a loop, a follower or a server that a command runs through a script, a package manager, make or a nested shell.
import { basename } from 'node:path';
import { getCommandFacts, isOpenEnded } from '../../analysis/session/operations.js';
import type { Operation } from '../../analysis/session/state.js';
import { mayCommandHandOffWork } from '../../analysis/shell/handoff.js';
import type { ObservedWait } from '../../core/process-sample.js';
import { readBlockedState } from '../../process/blocking.js';
import { hasConnections } from '../../process/inspect.js';
import { getCommandLine, getIdentityKey, type ProcessInfo, withDescendants } from '../../process/table.js';
import { getOtherGroups, isAtWork } from './group-activity.js';
import { isSubshell, type WaitPosition } from './inside-wait.js';
import {
  getInlineScript,
  getProgramName,
  isShell,
  isShellOrWaitUtility,
  isSleep,
  runsCommand,
  type WaitMember,
} from './process-kinds.js';
import {
  getScriptPath,
  readActiveScript,
  readProcessSource,
  readScriptOffset,
  withSourcedFiles,
} from './process-source.js';
import { ProducerTracker } from './producers.js';
import { type ObserverContext, UNKNOWN, type WaitObservation } from './proofs/proof.js';

/** A loop is not visible while its test runs, so it still counts as entered for this long after its last sleep. */
const PROBE_TIMEOUT_MS = 10_000;
/** These only wait for the command that they start, also if their event loop has a timer. */
const TASK_RUNNER = /^(?:npm|npx|pnpm|yarn|g?make|just|task|turbo|nx|lerna|concurrently|uv|poetry|sudo|flock)(?: |$)/;

/** A process whose source has no bound. */
interface Candidate {
  kind: ObservedWait['kind'];
  /** The operation, with that source as its command. */
  waiter: Operation;
  tracker?: ProducerTracker;
  sleepKeys: Set<string>;
}

/** Follows one task or call. A wait counts only while every other process of the command does nothing but wait for it. */
export class NestedWaitTracker {
  /** By process identity, command line and script offset. `null`: the source has a bound. */
  #candidates = new Map<string, Candidate | null | 'new'>();
  #last: { candidate: Candidate; observation: WaitObservation; seenAt: number } | undefined;

  get hasPendingConfirmation(): boolean {
    return this.#last?.candidate.tracker?.hasPendingConfirmation === true;
  }

  sample(context: ObserverContext, operation: Operation, members: ProcessInfo[]): WaitObservation | undefined {
    const candidates = this.#findCandidates(operation, members);
    const programs = [...candidates].filter(
      ([entry, { kind }]) =>
        kind !== 'loop' &&
        (isShellOrWaitUtility(entry) || context.detailCache.areIdle(withDescendants([entry], members))),
    );
    const loops = [...candidates].filter(([, { kind }]) => kind === 'loop').reverse();
    const idleRoots = programs.map(([entry]) => entry);
    for (const [entry, candidate] of [...loops, ...programs]) {
      const waitMembers = markWaitMembers(context, entry, idleRoots, members);
      if (!waitMembers) continue;
      const { waiter, kind } = candidate;
      candidate.tracker ??= new ProducerTracker(waiter, mayFollowWork(operation, entry, members));
      const wait = kind === 'server' ? undefined : candidate.tracker.sampleProducer(context, waitMembers);
      if (kind === 'loop' && wait && !isInsideLoop(context, candidate, wait.position, waitMembers)) continue;
      const previous = this.#last?.candidate === candidate ? this.#last.observation : undefined;
      const observation = {
        wait: previous?.wait ?? { id: `${entry.pid}@${context.now}`, kind, description: describeWait(entry, kind) },
        producer: wait?.producer ?? UNKNOWN,
        // In a single sample, a script that is between two commands looks as if it ran nothing but its server.
        isInside: kind === 'loop' || previous?.isInside === true || this.#last?.seenAt === context.previousAt,
      };
      this.#last = { candidate, observation, seenAt: context.now };
      return observation;
    }
    const last = this.#last;
    const isRecent = last && context.now - last.seenAt < PROBE_TIMEOUT_MS;
    if (isRecent && [...candidates.values()].includes(last.candidate)) {
      last.observation = { wait: last.observation.wait, producer: UNKNOWN, isInside: false };
      return last.observation;
    }
    this.#last = undefined;
    return undefined;
  }

  /** Analyses a process at its second sample, which skips short-lived processes and lines of a script. */
  #findCandidates(operation: Operation, members: ProcessInfo[]): Map<ProcessInfo, Candidate> {
    const previous = this.#candidates;
    this.#candidates = new Map();
    const found = new Map<ProcessInfo, Candidate>();
    for (const entry of members.filter((member) => !isSubshell(member, members))) {
      const offset = isShell(entry) ? readScriptOffset(entry) : undefined;
      const key = `${getIdentityKey(entry)} ${offset} ${getCommandLine(entry)}`;
      const known = previous.get(key);
      const candidate = known === 'new' ? analyzeProcess(operation, entry, members, offset) : known;
      this.#candidates.set(key, candidate === undefined ? 'new' : candidate);
      if (candidate) found.set(entry, candidate);
    }
    return found;
  }
}

const getAncestors = (entry: ProcessInfo, members: ProcessInfo[]): ProcessInfo[] =>
  members.flatMap((parent) => (parent.pid === entry.ppid ? [parent, ...getAncestors(parent, members)] : []));

/** The shell or sandbox that the agent started, as opposed to a recipe that happens to contain the command's words. */
const isToolShell = (entry: ProcessInfo, { command = '' }: Operation, members: ProcessInfo[]): boolean =>
  [entry, ...getAncestors(entry, members)].every(
    (each) => getInlineScript(each) !== undefined && runsCommand(each, command),
  );

function analyzeProcess(
  operation: Operation,
  entry: ProcessInfo,
  members: ProcessInfo[],
  offset: number | undefined,
): Candidate | null {
  let command: string;
  if (!isShell(entry)) command = readProcessSource(entry);
  else if (!isToolShell(entry, operation, members)) command = readActiveScript(entry, offset);
  else if (isOpenEnded(operation)) return null;
  else command = withSourcedFiles(entry, operation.command ?? '');
  const waiter = { ...operation, command, facts: undefined, matchesPrefilter: undefined, observedWait: undefined };
  const lifetime = isOpenEnded(waiter) ? getCommandFacts(waiter)?.lifetime : undefined;
  // A script's follower or server is a process of its own, whose arguments show it with all variables expanded.
  if (lifetime?.kind === 'endless' && !lifetime.mayEnd && !isShell(entry))
    return { kind: lifetime.role, waiter, sleepKeys: new Set() };
  return lifetime?.kind === 'unbounded' && isShell(entry) ? { kind: 'loop', waiter, sleepKeys: new Set() } : null;
}

/**
 * Returns `members` with their roles in the wait of `root`, or `undefined` if one of them may do anything else than run
 * an idle program of `idleRoots`, wait for a child, or filter the output of those.
 */
function markWaitMembers(
  { detailCache }: ObserverContext,
  root: ProcessInfo,
  idleRoots: ProcessInfo[],
  members: ProcessInfo[],
): WaitMember[] | undefined {
  const roots = [root, ...idleRoots];
  const covered = new Set(withDescendants(roots, members));
  const isPipeReader = (entry: ProcessInfo): boolean => {
    const [stdin = ''] = detailCache.getStandardFiles(entry);
    const isFilter =
      (isShellOrWaitUtility(entry) || isSubshell(entry, members)) && !isSleep(entry) && !isTimeout(entry);
    return (
      isFilter &&
      stdin.startsWith('pipe:') &&
      covered.values().some((each) => detailCache.getStandardFiles(each)[1] === stdin)
    );
  };
  for (const entry of members) if (isPipeReader(entry)) covered.add(entry);
  const ancestors = new Set([...covered].flatMap((entry) => getAncestors(entry, members))).difference(covered);
  if (ancestors.size + covered.size < members.length || !ancestors.values().every(onlyWaitsForChild)) return undefined;
  return members.map((entry): WaitMember => {
    if (isShell(root) && getCommandLine(entry) === getCommandLine(root)) return { ...entry, waitRole: 'script' };
    return ancestors.has(entry) ? { ...entry, waitRole: 'ancestor' } : entry;
  });
}

const isTimeout = (entry: ProcessInfo): boolean => getProgramName(entry) === 'timeout';

/** False for a program that may stop its child at a deadline, or do work beside it, such as a test runner. */
function onlyWaitsForChild(entry: ProcessInfo): boolean {
  if (entry.state !== 'S' || isTimeout(entry)) return false;
  if (isShell(entry) || isShellOrWaitUtility(entry)) return true;
  if (TASK_RUNNER.test(readProcessSource(entry).replace(/^\S*\//, ''))) return true;
  return readBlockedState(entry)?.isCertain === true && !hasConnections(entry.pid);
}

/** Whether the code around the wait of `entry` may have started its producer. */
function mayFollowWork(operation: Operation, entry: ProcessInfo, members: ProcessInfo[]): boolean {
  const scripts = getAncestors(entry, members).filter((ancestor) => !isToolShell(ancestor, operation, members));
  return (
    (getCommandFacts(operation)?.workers.length ?? 0) > 1 ||
    scripts.some((script) => mayCommandHandOffWork(readProcessSource(script)))
  );
}

/** Unlike a command, a script often has branches that it does not take, so its position needs positive evidence. */
function isInsideLoop(
  context: ObserverContext,
  candidate: Candidate,
  position: WaitPosition,
  members: WaitMember[],
): boolean {
  const { waiter, tracker, sleepKeys } = candidate;
  const layout = tracker?.layout;
  if (!layout || (position.kind !== 'sleeping' && position.kind !== 'unverified')) return false;
  if (getOtherGroups(context, waiter, members).some((group) => group.operation === waiter && isAtWork(context, group)))
    return false;
  if (layout.sleeps.length === 0) return getCommandFacts(waiter)?.workers.length === 0;
  if (!position.sleep) return false;
  if (sleepKeys.size <= layout.extraSleepCount) sleepKeys.add(getIdentityKey(position.sleep));
  return sleepKeys.size > layout.extraSleepCount;
}

function describeWait(entry: ProcessInfo, kind: ObservedWait['kind']): string {
  if (kind !== 'loop') return `runs \`${readProcessSource(entry)}\`, a program that never ends by itself`;
  const path = getScriptPath(entry);
  return `is in a loop with no bound in ${path === undefined ? 'a shell that it started' : basename(path)}`;
}
