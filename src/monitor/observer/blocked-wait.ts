// Finds a command whose processes are all blocked, directly or through each other, on a stdin, a terminal or a lock.
import type { Operation } from '../../analysis/session/state.js';
import { getLastTurn } from '../../analysis/session/turns.js';
import { getWaitTimer } from '../../analysis/session/waits.js';
import type { Producer } from '../../core/process-sample.js';
import { findHolders, hasAcquiredLock, type Resource, readBlockedState } from '../../process/blocking.js';
import { getBytesRead } from '../../process/inspect.js';
import { getCommandLine, getIdentityKey, isAlive, listAllProcesses, type ProcessInfo } from '../../process/table.js';
import type { ProcessGroup } from './attribution.js';
import { isIdleDaemon } from './group-activity.js';
import { getEarliestStartTime } from './probes.js';
import { isShell } from './process-kinds.js';
import { ALIVE, type ObserverContext, UNKNOWN, type WaitObservation } from './proofs/proof.js';
import type { RemainingWorkDetector } from './remaining-work.js';

/** A command that is not blocked is inspected less often as its newest process ages, up to this interval. */
const MAX_RECHECK_INTERVAL_MS = 15_000;
const STARTUP_MS = 6000;
/** Finding the holders reads the descriptors of every process of the machine. */
const HOLDER_SEARCH_INTERVAL_MS = 60_000;
/** How often the model must have polled a terminal without writing to it. The first poll may only show the prompt. */
const TERMINAL_POLL_COUNT = { wait: 2, proof: 3 };

/** `confirmationMs`: how long the state must last for a proof. A model needs time to answer a prompt on a terminal. */
const CAUSES = {
  stdin: {
    confirmationMs: 10_000,
    fix: 'Give it its input, or close its stdin with `</dev/null`. Check for an empty variable in place of a file name.',
  },
  terminal: {
    confirmationMs: 30_000,
    fix: 'Run it without a terminal, or disable its pager or prompt, as with `PAGER=cat` or `--yes`.',
  },
  lock: {
    confirmationMs: 10_000,
    fix: 'Stop the process that holds the lock. Use `flock -o` so that no child inherits it, and `flock -w` for a timeout.',
  },
};

interface Blocker {
  process: ProcessInfo;
  resource: Resource & { kind: keyof typeof CAUSES };
  isCertain: boolean;
}

interface BlockedWait {
  key: string;
  startedAt: number;
  holders: ProcessInfo[];
  searchedAt: number;
  /** Since when nothing could have released the resource. */
  hopelessAt: number;
}

/** Follows one task or call. */
export class BlockedWaitTracker {
  readonly #remainingWork: RemainingWorkDetector;
  #wait: BlockedWait | undefined;
  #nextCheckAt = 0;
  /** The session's token total at the last sample, and how often it has grown during the current wait. */
  #tokens = Infinity;
  #requestCount = 0;

  constructor(remainingWork: RemainingWorkDetector) {
    this.#remainingWork = remainingWork;
  }

  sample(context: ObserverContext, operation: Operation, members: ProcessInfo[]): WaitObservation | undefined {
    const { now, session } = context;
    const { tokens } = session.usage.total;
    if (tokens > this.#tokens) this.#requestCount++;
    this.#tokens = tokens;
    if (now < this.#nextCheckAt) return undefined;
    const blocker = context.detailCache.areIdle(members) ? findBlocker(members) : undefined;
    if (!blocker) {
      if (this.#wait) this.#requestCount = 0;
      this.#wait = undefined;
      const unchangedMs = now - Math.max(...members.map(({ startedAt }) => startedAt));
      this.#nextCheckAt = now + Math.min(unchangedMs / 4, MAX_RECHECK_INTERVAL_MS);
      return undefined;
    }
    const { resource } = blocker;
    const { confirmationMs, fix } = CAUSES[resource.kind];
    const isTerminal = resource.kind === 'terminal';
    // Input, or other work while a terminal stays open for later use, starts a new wait.
    const key = [
      ...[resource.target, getBytesRead(blocker.process.pid), ...members.map(getIdentityKey)],
      ...(isTerminal ? [session.pastCommands.at(-1)?.id, getWaitTimer(session, operation)?.startedAt] : []),
    ].join();
    if (this.#wait?.key !== key) {
      // A command that blocks at its start is polled before it can be seen to be idle.
      if (this.#wait || now - getEarliestStartTime(members) > STARTUP_MS) this.#requestCount = 0;
      this.#wait = { key, startedAt: now, hopelessAt: now, holders: [], searchedAt: -Infinity };
    }
    const wait = this.#wait;
    // A stream may hide polls, or show a write as one. A request that brought no input and no other call is a poll.
    const pollCount = isTerminal && !getLastTurn(session)?.end ? this.#requestCount : Infinity;
    if (pollCount < TERMINAL_POLL_COUNT.wait && now - wait.startedAt < confirmationMs) return undefined;
    if (now - wait.searchedAt >= HOLDER_SEARCH_INTERVAL_MS || !wait.holders.every(isAlive))
      Object.assign(wait, { holders: findHolders(resource, listAllProcesses()), searchedAt: now });

    const states = wait.holders.map((holder) => this.#classifyHolder(context, resource, holder, members));
    // A lock always has a holder, so one that was not found belongs to another user.
    const isAliveHolder = states.includes('active') || (resource.kind === 'lock' && states.length === 0);
    const isHopeless = blocker.isCertain && states.length > 0 && states.every((state) => state === 'idle');
    if (!isHopeless) wait.hopelessAt = now;
    const isConfirmed = isHopeless && now - wait.hopelessAt >= confirmationMs && pollCount >= TERMINAL_POLL_COUNT.proof;
    const cause = describeCause(blocker, wait.holders, isHopeless);
    const producer: Producer = isConfirmed ? { state: 'gone', proof: cause } : isAliveHolder ? ALIVE : UNKNOWN;
    return {
      wait: {
        id: `${blocker.process.pid}@${wait.startedAt}`,
        kind: 'blocked',
        description: `is blocked: ${cause}`,
        fix,
      },
      producer,
      isInside: true,
    };
  }

  /** `idle`: the holder will never release `resource`. `active`: it may be about to. */
  #classifyHolder(
    context: ObserverContext,
    { kind, target }: Resource,
    { pid }: ProcessInfo,
    members: ProcessInfo[],
  ): 'idle' | 'active' | 'unknown' {
    const { attribution, detailCache, session } = context;
    const hasHolder = (entries: ProcessInfo[]): boolean => entries.some((entry) => entry.pid === pid);
    if (hasHolder(members)) return kind === 'lock' ? 'idle' : 'unknown';
    // A person or a host can make the agent write, and the agent's helpers release their own locks.
    if (hasHolder(attribution.unattributed)) {
      if (kind === 'lock' || hasHolder(context.getUnattributedWork().filter(isShell))) return 'active';
      return session.hasExternalInput && kind === 'terminal' ? 'unknown' : 'idle';
    }
    const task = [...attribution.running].find(([, entries]) => hasHolder(entries));
    const orphan = attribution.orphans.find((group) => hasHolder(group.members));
    const group: ProcessGroup | undefined = task ? { operation: task[0], members: task[1] } : orphan;
    if (!group) return kind === 'terminal' ? 'unknown' : 'active';
    if (!detailCache.areIdle(group.members)) return 'active';
    const isEndless = this.#remainingWork.isOnlyEndless(group.members);
    if (task) return isEndless || task[0].observedWait ? 'unknown' : 'active';
    if (!isEndless && !isIdleDaemon(context, group) && this.#remainingWork.isTaskProgressing(group.members))
      return 'active';
    // A process that acquired the lock itself may be a quiet job that releases it later.
    const isServer = isEndless || isIdleDaemon(context, group) || detailCache.getIdlePorts(group.members).length > 0;
    return isServer && !group.members.some((entry) => hasAcquiredLock(entry.pid, target)) ? 'idle' : 'unknown';
  }
}

/** `undefined` if a member can wake by itself, or waits for anything but another member, a stdin, a terminal or a lock. */
function findBlocker(members: ProcessInfo[]): Blocker | undefined {
  const waits: { process: ProcessInfo; resource: Resource }[] = [];
  let isCertain = true;
  // The newest process is the most likely to be active.
  for (const process of members.toReversed()) {
    const state = readBlockedState(process);
    const isWaitingShell = isShell(process) && members.some(({ ppid }) => ppid === process.pid);
    if (!state && !isWaitingShell) return undefined;
    isCertain &&= state?.isCertain === true;
    waits.push(...(state?.resources ?? []).map((resource) => ({ process, resource })));
  }
  const isInternal = ({ kind, target }: Resource): boolean =>
    (kind === 'stdin' || kind === 'channel') && findHolders({ kind, target }, members).length > 0;
  const external = waits.filter(({ resource }) => !isInternal(resource));
  // With no external resource, a parent waits for a child whose stdin it keeps open.
  const first = external[0] ?? waits.find(({ resource }) => resource.kind === 'stdin');
  if (!first || external.some(({ resource }) => resource.target !== first.resource.target)) return undefined;
  const { kind, target } = first.resource;
  if (kind === 'channel' || kind === 'other') return undefined;
  return { process: first.process, resource: { kind, target }, isCertain };
}

function describeCause({ process, resource }: Blocker, [holder]: ProcessInfo[], isHopeless: boolean): string {
  const subject = `\`${getCommandLine(process).slice(0, 80)}\``;
  if (resource.kind === 'stdin') return `${subject} reads a stdin that is open and that nothing writes`;
  if (resource.kind === 'terminal') return `${subject} waits for input on a terminal`;
  const holderText =
    holder &&
    ` that ${isHopeless ? 'only the idle ' : ''}process ${holder.pid} holds (${getCommandLine(holder).slice(0, 80)})`;
  return `${subject} waits for a lock on ${resource.target}${holderText ?? ''}`;
}
