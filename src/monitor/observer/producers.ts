import { existsSync } from 'node:fs';
import { parseOutputTaskId } from '../../agents/session-layout.js';
import { getCommandFacts, isWaiting } from '../../analysis/session/operations.js';
import type { Operation } from '../../analysis/session/state.js';
import type { WaitLayout } from '../../analysis/shell/wait-layout.js';
import type { WaitTarget } from '../../core/command.js';
import type { Producer } from '../../core/process-sample.js';
import { listOpenFiles } from '../../process/inspect.js';
import { getIdentityKey, isAlive, listAllProcesses, type ProcessInfo } from '../../process/table.js';
import { getOtherGroups, isIdleDaemon } from './group-activity.js';
import { getDirectSleeps, WaitLocator, type WaitPosition } from './inside-wait.js';
import {
  getChangeTime,
  getEarliestStartTime,
  getFileState,
  isSelfMatchingFromStart,
  TIMESTAMP_TOLERANCE_MS,
  wereModifiedBeforeTest,
} from './probes.js';
import { getRealPath } from './proofs/failed-producer.js';
import { checkFile, hasWorkInProgress } from './proofs/file-target.js';
import { checkPattern, checkPid } from './proofs/process-target.js';
import { ALIVE, type ObserverContext, type TargetState, UNKNOWN, type WaitContext } from './proofs/proof.js';

/** How long the targets must stay final and unchanged, so that the waiter can act on the producer's last output. */
const SETTLE_MS = 2000;
/** Searching every process of the machine for a writer is expensive, so the interval doubles after each search. */
const WRITER_SEARCH_INTERVAL_MS = { initial: 500, max: 60_000 };

/** Every target is final. The proof is complete once the waiter is shown to have tested that state and gone on waiting. */
interface PendingProof {
  startedAt: number;
  /** A change of this key restarts the confirmation. */
  stateKey: string;
  sleepKeys: Set<string>;
  isConfirmed: boolean;
}

/** Tracks whether any process remains that could satisfy one wait. */
export class ProducerTracker {
  readonly #operation: Operation;
  readonly #locator: WaitLocator;
  readonly #mayFollowWork: boolean;
  /** A producer found in the system-wide process table. The search is skipped while it is running. */
  #externalProducer: ProcessInfo | undefined;
  #nextSearchAt = 0;
  #searchIntervalMs = WRITER_SEARCH_INTERVAL_MS.initial;
  readonly #seenWriters: WaitContext['seenWriters'] = new Map();
  #pending: PendingProof | undefined;
  #hasLiveProducer = false;
  /** The waiter's sleeps when a producer was last seen alive. */
  #sleepsWithProducer: ProcessInfo[] = [];
  /** True if the pattern has matched only waiters since before the first probe. */
  #neverHadTarget: boolean | undefined;

  /** See `WaitContext` for `mayFollowWork`. */
  constructor(operation: Operation, mayFollowWork = false) {
    this.#mayFollowWork = mayFollowWork;
    this.#operation = operation;
    this.#locator = new WaitLocator(operation);
  }

  /** True while a producer's exit is being confirmed, which more frequent samples speed up. */
  get hasPendingConfirmation(): boolean {
    return this.#pending?.isConfirmed === false;
  }

  get layout(): WaitLayout | undefined {
    return this.#locator.layout;
  }

  sampleProducer(context: ObserverContext, members: ProcessInfo[]): { producer: Producer; position: WaitPosition } {
    const position = this.#locator.locate(context.session, members, this.#hasLiveProducer);
    const otherGroups = getOtherGroups(context, this.#operation, members);
    const producer = this.#evaluate(
      {
        ...context,
        waiter: this.#operation,
        members,
        locator: this.#locator,
        mayFollowWork: this.#mayFollowWork,
        otherGroups: otherGroups,
        seenWriters: this.#seenWriters,
      },
      position,
    );
    this.#hasLiveProducer = producer.state === 'alive';
    if (this.#hasLiveProducer) {
      this.#sleepsWithProducer = getDirectSleeps(members);
      this.#nextSearchAt = 0;
      this.#searchIntervalMs = WRITER_SEARCH_INTERVAL_MS.initial;
    }
    // A waiter still in the sleep during which its producer exited has not probed the final output.
    const isResultUnseen = producer.state === 'unknown' && this.#sleepsWithProducer.some(isAlive);
    return { producer: isResultUnseen ? ALIVE : producer, position };
  }

  #evaluate(context: WaitContext, position: WaitPosition): Producer {
    const { members, now } = context;
    const targets = getCommandFacts(this.#operation)?.waitsOn ?? [];
    const paths = targets.flatMap((target) => (target.kind === 'file' && this.#locator.resolvePath(target.path)) || []);
    const states: TargetState[] =
      this.#externalProducer && isAlive(this.#externalProducer)
        ? [ALIVE]
        : targets.map((target) => checkTarget(target, context));
    const finals = states.filter((item) => item.state === 'final');
    this.#neverHadTarget ??= isSelfMatchingFromStart(targets, context, members, now);
    if (finals.length === 0 || finals.length < states.length) {
      this.#pending = undefined;
      this.#neverHadTarget = false;
      const alive = states.find((item) => item.state === 'alive');
      this.#externalProducer = alive?.process ?? this.#externalProducer;
      const isSearchDue = now >= this.#nextSearchAt;
      return alive || (isSearchDue && this.#findOutsideWriter(context, paths)) ? ALIVE : UNKNOWN;
    }
    if (position.kind === 'outside') {
      this.#pending = undefined;
      return UNKNOWN;
    }

    // Whatever reads a follower's output starts processes when it has something to act on.
    const followerKeys = position.kind === 'following' ? members.map(getIdentityKey) : [];
    const getStateKey = (): string => [...paths.map(getFileState), ...followerKeys].join();
    const stateKey = getStateKey();
    if (this.#pending?.stateKey !== stateKey)
      this.#pending = { startedAt: now, stateKey, sleepKeys: new Set(), isConfirmed: false };
    const finalAt = Math.max(getEarliestStartTime(members), ...finals.map((item) => item.finalAt ?? 0));
    if (!this.#isStillWaiting(this.#pending, context, position, paths, finalAt)) return UNKNOWN;
    if (!this.#pending.isConfirmed && this.#findOutsideWriter(context, paths)) return ALIVE;
    // The search can take seconds on a loaded machine, and misses a writer that finishes meanwhile.
    if (getStateKey() !== stateKey) return UNKNOWN;
    this.#pending.isConfirmed = true;
    return { state: 'gone', proof: [...new Set(finals.map(({ proof }) => proof))].join(', and ') };
  }

  /** The producer's last act may have ended the wait. It is hopeless only if the waiter is verifiably still in it. */
  #isStillWaiting(
    pending: PendingProof,
    { members, now }: WaitContext,
    position: WaitPosition,
    paths: string[],
    finalAt: number,
  ): boolean {
    const hasDrained = now - pending.startedAt >= SETTLE_MS;
    if (position.kind === 'following') return hasDrained;
    if (position.kind !== 'sleeping') return pending.isConfirmed;
    pending.sleepKeys.add(getIdentityKey(position.sleep));
    // The code after the loop may have removed or reset the file that ended it.
    if (position.isAmbiguous && paths.some((path) => getChangeTime(path) > finalAt + TIMESTAMP_TOLERANCE_MS))
      return false;
    const facts = getCommandFacts(this.#operation);
    const extraSleepCount = this.#locator.layout?.extraSleepCount ?? 0;
    // Between one iteration's sleep and the next lies a whole test.
    const hasRetested = pending.sleepKeys.size >= (facts?.decides === 'after-sleep' ? 3 : 2) + extraSleepCount;
    const testedFinalState =
      this.#neverHadTarget ||
      (paths.length === facts?.waitsOn.length && wereModifiedBeforeTest(paths, members, position.sleep));
    const isPlainLoop = facts?.decides === 'at-once' && extraSleepCount === 0;
    return hasDrained && (hasRetested || (isPlainLoop && (testedFinalState || position.willRepeat)));
  }

  /** Looks for a process outside the run that has one of `paths` open for writing. */
  #findOutsideWriter({ members, otherGroups, rootPid, now }: WaitContext, paths: string[]): boolean {
    const realPaths = paths.filter(existsSync).map(getRealPath);
    if (realPaths.length === 0) return false;
    this.#nextSearchAt = now + this.#searchIntervalMs;
    this.#searchIntervalMs = Math.min(2 * this.#searchIntervalMs, WRITER_SEARCH_INTERVAL_MS.max);
    const ownPids = new Set([...members, ...otherGroups.flatMap((group) => group.members)].map(({ pid }) => pid));
    // The agent may keep a finished task's output file open.
    const isAgentsOwn = (pid: number, path: string): boolean =>
      parseOutputTaskId(path) !== undefined && pid === rootPid;
    const isWriter = ({ pid }: ProcessInfo): boolean =>
      !ownPids.has(pid) &&
      listOpenFiles(pid).some(
        ({ target, writable }) => writable && realPaths.includes(target) && !isAgentsOwn(pid, target),
      );
    this.#externalProducer = listAllProcesses().find(isWriter);
    return this.#externalProducer !== undefined;
  }
}

function checkTarget(target: WaitTarget, context: WaitContext): TargetState {
  switch (target.kind) {
    case 'pid':
      return checkPid(target, context);
    case 'pattern':
      return checkPattern(target, context);
    case 'file':
      return checkFile(target, context);
    case 'port': {
      const mayListen = context.otherGroups.some(
        (group) =>
          (!group.operation || !isWaiting(group.operation) || group.operation === context.waiter) &&
          !isIdleDaemon(context, group),
      );
      return mayListen || context.hasJobs() ? ALIVE : UNKNOWN;
    }
    case 'other':
      return hasWorkInProgress(context) ? ALIVE : UNKNOWN;
  }
}
