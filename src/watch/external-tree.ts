import { sep } from 'node:path';
import { getCommandFacts, isWaiting } from '../analysis/session/operations.js';
import type { Operation, Session } from '../analysis/session/state.js';
import type { AgentTree } from '../monitor/observer/observer.js';
import { containsWordSequence, runsCommand } from '../monitor/observer/process-kinds.js';
import { getWorkingDirectory, listOpenFiles, readEnvironment } from '../process/inspect.js';
import { createRunId, getRunIds, parseJobMarker, parseRunKeepPatterns } from '../process/markers.js';
import { getCommandLine, getIdentityKey, type ProcessInfo, readProcess, withDescendants } from '../process/table.js';
import { createOwnedTree, type OwnedTree, type SparedJob } from '../process/tree.js';

const DETACHED_SEARCH_INTERVAL_MS = 10_000;
const EVENT_TIME_TOLERANCE_MS = 3000;

/**
 * The processes of an agent that stuckwatch did not start. Only its descendants are provably owned. Detached processes
 * are reparented to init and matched heuristically, so they can show that a wait is healthy but are never signalled.
 */
export class ExternalTree implements AgentTree {
  readonly pid: number;
  readonly #agent: ProcessInfo;
  readonly #descendants: OwnedTree;
  #ownedKeys = new Set<string>();
  #detachedCandidates: ProcessInfo[] = [];
  #searchedAt = 0;
  #searchedCalls = new WeakSet<Operation>();

  constructor(agent: ProcessInfo, keep: RegExp[]) {
    this.pid = agent.pid;
    this.#agent = agent;
    const environment = readEnvironment(agent.pid);
    const runKeepPatterns = getRunIds(agent.pid, environment).flatMap((id) => parseRunKeepPatterns(id, environment));
    // With the agent as the subreaper, the tree consists of its descendants, excluding durable jobs.
    const ownership = {
      runId: createRunId(),
      root: agent,
      subreaper: agent,
      argv: agent.argv,
      jobId: parseJobMarker(environment)?.id ?? '',
    };
    this.#descendants = createOwnedTree(ownership, [...keep, ...runKeepPatterns]);
  }

  listProcesses(): ProcessInfo[] {
    const root = refreshProcess(this.#agent);
    const owned = root.length > 0 ? [...root, ...this.#descendants.listProcesses()] : [];
    this.#ownedKeys = new Set(owned.map(getIdentityKey));
    return [...owned, ...this.#detachedCandidates.flatMap(refreshProcess)];
  }

  isKept(entry: ProcessInfo): boolean {
    return !this.#ownedKeys.has(getIdentityKey(entry)) || this.#descendants.isKept(entry);
  }

  getSparedJobs(): SparedJob[] {
    return refreshProcess(this.#agent).length > 0 ? this.#descendants.getSparedJobs() : [];
  }

  /** This takes a look at the whole machine, so it is done only for a wait or a new `&` job, and seldom unless a verdict hangs on it. */
  findDetachedCandidates(session: Session, getProcessTable: () => ProcessInfo[], isUrgent: boolean): void {
    const now = Date.now();
    const waits = [...session.calls.values(), ...session.liveTasks].filter(isWaiting);
    const isStale =
      (session.lastEventAt ?? 0) >= this.#searchedAt || now - this.#searchedAt >= DETACHED_SEARCH_INTERVAL_MS;
    // A job's exit status can be read only if it was found while it ran.
    const hasNewJob = session.pastCommands.some(
      (call) => !this.#searchedCalls.has(call) && call.command?.includes('&') && getCommandFacts(call)?.detached.length,
    );
    if (!hasNewJob && (waits.length === 0 || !(isUrgent || isStale))) return;
    this.#searchedCalls = new WeakSet(session.pastCommands);
    this.#searchedAt = now;
    const processTable = getProcessTable();
    const descendantPids = new Set(withDescendants([this.#agent], processTable).map(({ pid }) => pid));
    const candidateKeys = new Set(this.#detachedCandidates.map(getIdentityKey));
    const agentDirectory = getWorkingDirectory(this.pid);
    const isCandidate = (entry: ProcessInfo): boolean => {
      if (descendantPids.has(entry.sid) || candidateKeys.has(getIdentityKey(entry))) return true;
      // Another process that runs the same wait is not a producer.
      if (entry.pid === entry.sid && waits.some(({ command = '' }) => runsCommand(entry, command))) return false;
      const isInAgentDirectory = `${getWorkingDirectory(entry.pid)}${sep}`.startsWith(`${agentDirectory}${sep}`);
      return isInAgentDirectory || matchesSessionCommand(session, entry) || referencesSessionId(entry, session);
    };
    this.#detachedCandidates = withDescendants(
      this.#findReparented(processTable).filter(isCandidate),
      processTable,
    ).filter(({ pid }) => pid !== process.pid);
  }

  /** Orphans are reparented to init or a subreaper, and either is an ancestor of the agent. */
  #findReparented(processTable: ProcessInfo[]): ProcessInfo[] {
    const byPid = new Map(processTable.map((entry) => [entry.pid, entry]));
    const ancestors = new Map<number, ProcessInfo>();
    let ancestor = byPid.get(byPid.get(this.pid)?.ppid ?? 0);
    for (; ancestor && !ancestors.has(ancestor.pid); ancestor = byPid.get(ancestor.ppid))
      ancestors.set(ancestor.pid, ancestor);
    // An agent runs each command in a new process session, so it did not start a process in an older one.
    const olderSessionIds = new Set([this.#agent, ...ancestors.values()].map(({ sid }) => sid));
    return processTable.filter(({ pid, ppid, sid, startTime }) => {
      const startedAfterAgent = startTime >= this.#agent.startTime && pid !== process.pid;
      return startedAfterAgent && !olderSessionIds.has(sid) && (ppid === 1 || ancestors.has(ppid));
    });
  }
}

function refreshProcess(entry: ProcessInfo): ProcessInfo[] {
  const latest = readProcess(entry.pid);
  return latest?.startTime === entry.startTime ? [latest] : [];
}

/** Agents put the session's id in a command's environment, or in the path of its output. */
const referencesSessionId = ({ pid }: ProcessInfo, { id }: Session): boolean =>
  id !== undefined &&
  (listOpenFiles(pid, [1, 2]).some(({ target }) => target.includes(`/${id}/`)) ||
    Object.values(readEnvironment(pid)).includes(id));

/**
 * True if a detaching command of `session` matches the command line of `entry`, or was running when `entry` started.
 */
function matchesSessionCommand(session: Session, entry: ProcessInfo): boolean {
  const matchesOperation = (operation: Operation, endedAt = Number.POSITIVE_INFINITY): boolean => {
    const { command, at = 0 } = operation;
    if (command === undefined || (getCommandFacts(operation)?.detached.length ?? 0) === 0) return false;
    const startedDuringOperation =
      entry.startedAt >= at - EVENT_TIME_TOLERANCE_MS && entry.startedAt <= endedAt + EVENT_TIME_TOLERANCE_MS;
    return (
      startedDuringOperation || runsCommand(entry, command) || containsWordSequence(command, getCommandLine(entry))
    );
  };
  return (
    session.pastCommands.some((call) => matchesOperation(call, call.endedAt)) ||
    [...session.calls.values(), ...session.tasks.values()].some((operation) =>
      matchesOperation(operation, operation.at),
    )
  );
}
