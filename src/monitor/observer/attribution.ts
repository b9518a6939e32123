import { parseOutputTaskId } from '../../agents/session-layout.js';
import { getCommandFacts, getOriginId } from '../../analysis/session/operations.js';
import type { Operation, Session } from '../../analysis/session/state.js';
import { getIdentityKey, getRootProcesses, type ProcessInfo, withDescendants } from '../../process/table.js';
import type { ProcessDetailCache } from './process-detail-cache.js';
import { containsWordSequence, hasReplacedShell, runsCommand } from './process-kinds.js';

/** Maximum delay between a process's start and the event that reports it. */
const EVENT_LAG_MS = 3000;

/** The processes of one command. */
export interface ProcessGroup {
  /** Absent for an orphan whose command is not known. */
  operation: Operation | undefined;
  members: ProcessInfo[];
  /** `operation` is only the best of several commands that ran when the orphan started. */
  isOriginGuessed?: boolean;
}

export interface ProcessAttribution {
  /** The groups of live tasks and open calls. */
  running: Map<Operation, ProcessInfo[]>;
  /** Processes that outlived their command: one group per topmost process, which is its first member. */
  orphans: ProcessGroup[];
  /** The agent, its helpers, and commands that the transcript does not show. */
  unattributed: ProcessInfo[];
}

/** Attributes processes to the commands that started them, and keeps the attribution after a parent exits. */
export class ProcessAttributor {
  readonly #detailCache: ProcessDetailCache;
  #owners = new Map<string, Operation>();
  /** Each tool shell is a session leader, and its orphans keep that session id. */
  #sessions = new Map<number, Operation>();
  #guessedKeys = new Set<string>();

  constructor(detailCache: ProcessDetailCache) {
    this.#detailCache = detailCache;
  }

  attributeProcesses(session: Session, table: ProcessInfo[], rootPid: number): ProcessAttribution {
    const root = table.find(({ pid }) => pid === rootPid);
    const attached = new Set(root ? withDescendants([root], table) : []);
    const liveOperations = getLiveOperations(session);
    const owners = this.#restoreOwners(table, liveOperations);
    for (const operation of liveOperations.values()) {
      const isAttributed = [...owners.values()].includes(operation);
      const unowned = table.filter((entry) => entry !== root && !owners.has(entry));
      for (const entry of isAttributed ? [] : this.#findRootProcesses(operation, unowned, attached)) {
        owners.set(entry, operation);
        if (entry.sid === entry.pid) this.#sessions.set(entry.sid, operation);
      }
      propagateOwners(owners, table);
    }

    const running = new Map<Operation, ProcessInfo[]>();
    for (const operation of root ? liveOperations.values() : []) {
      const members = table.filter((entry) => owners.get(entry) === operation);
      // A call runs only while its shell does. Remaining processes are orphans, even if the call is still open.
      if (members.some((entry) => operation.form === 'task' || attached.has(entry))) running.set(operation, members);
    }
    const attributed = new Set([...running.values()].flat());
    const detached = table.filter((entry) => !attached.has(entry) && !attributed.has(entry));
    const guessed = new Set(
      withDescendants(
        table.filter((entry) => this.#guessedKeys.has(getIdentityKey(entry))),
        table,
      ),
    );
    const orphans = getRootProcesses(detached).map((topProcess): ProcessGroup => {
      const members = withDescendants([topProcess], detached);
      const origin = owners.has(topProcess) ? undefined : findOrigin(session, members);
      const operation = owners.get(topProcess) ?? origin?.operation;
      if (origin?.isGuess) for (const entry of members) guessed.add(entry);
      if (operation) for (const entry of members) owners.set(entry, operation);
      return { operation, members, isOriginGuessed: guessed.has(topProcess) };
    });
    this.#guessedKeys = new Set(guessed.values().map(getIdentityKey));
    this.#owners = new Map([...owners].map(([entry, operation]) => [getIdentityKey(entry), operation]));
    return { running, orphans, unattributed: [...attached].filter((entry) => !attributed.has(entry)) };
  }

  #restoreOwners(table: ProcessInfo[], liveOperations: Map<string, Operation>): Map<ProcessInfo, Operation> {
    // A session id can be reused only after all its processes have exited.
    this.#sessions = new Map([...this.#sessions].filter(([sid]) => table.some((entry) => entry.sid === sid)));
    const owners = new Map<ProcessInfo, Operation>();
    for (const entry of table) {
      const operation = this.#owners.get(getIdentityKey(entry)) ?? this.#sessions.get(entry.sid);
      if (operation) owners.set(entry, liveOperations.get(getOriginId(operation)) ?? operation);
    }
    propagateOwners(owners, table);
    return owners;
  }

  /** Matches by the task's output file or pid if the agent reports one; otherwise by command and start time. */
  #findRootProcesses(operation: Operation, unowned: ProcessInfo[], attached: Set<ProcessInfo>): ProcessInfo[] {
    // A call known only from the process table may have started long before it was first sampled.
    const minStartedAt = operation.form === 'call' && operation.event.observed ? 0 : (operation.at ?? 0) - EVENT_LAG_MS;
    const recent = unowned.filter(({ startedAt }) => startedAt >= minStartedAt);
    if (operation.form === 'task') {
      const isOutput = (path: string): boolean =>
        path === operation.outputFile || parseOutputTaskId(path) === operation.id;
      const writers = unowned.filter((entry) => this.#detailCache.getStandardFiles(entry).slice(1).some(isOutput));
      if (writers.length > 0) return writers;
      const pidMatches = recent.filter(({ pid, pgid }) => pid === operation.pid || pgid === operation.pid);
      if (pidMatches.length > 0) return pidMatches;
    }
    const { command } = operation;
    if (command === undefined) return [];
    const shells = recent.filter((entry) => attached.has(entry) && runsCommand(entry, command));
    if (shells.length === 0)
      return recent.filter((entry) => attached.has(entry) && hasReplacedShell(entry, command)).slice(0, 1);
    const outermost = getRootProcesses(shells);
    // A short command is a subsequence of many longer ones, so the shortest match is the best.
    const getCommandLineLength = (entry: ProcessInfo): number => entry.argv.join(' ').length;
    return outermost
      .sort((a, b) => getCommandLineLength(a) - getCommandLineLength(b) || a.startTime - b.startTime)
      .slice(0, 1);
  }
}

/** Longest command first, so that a command that it contains cannot match its shell. */
function getLiveOperations(session: Session): Map<string, Operation> {
  const operations = [...session.calls.values(), ...session.liveTasks].filter(
    (operation) =>
      operation.command !== undefined ||
      (operation.form === 'task' && operation.kind !== 'agent' && operation.kind !== 'wakeup'),
  );
  const byOrigin = [...new Map(operations.map((operation) => [getOriginId(operation), operation]))];
  return new Map(byOrigin.sort(([, a], [, b]) => (b.command?.length ?? 0) - (a.command?.length ?? 0)));
}

function propagateOwners(owners: Map<ProcessInfo, Operation>, table: ProcessInfo[]): void {
  for (const [parent, operation] of owners) {
    for (const entry of table) if (entry.ppid === parent.pid && !owners.has(entry)) owners.set(entry, operation);
  }
}

/** For a process whose shell started and exited between two samples: the best match by start time and arguments. */
function findOrigin(session: Session, members: ProcessInfo[]): { operation: Operation; isGuess: boolean } | undefined {
  const topProcess = members[0] as ProcessInfo;
  const openCalls = [...session.calls.values()].map((call) => ({ operation: call as Operation, endedAt: session.now }));
  const pastCalls = session.pastCommands.map((call) => ({ operation: call as Operation, endedAt: call.endedAt }));
  const tasks = [...session.tasks.values()].map((task) => ({
    operation: task as Operation,
    endedAt: task.end?.at ?? session.now,
  }));
  let best: { operation: Operation; score: number } | undefined;
  const candidateIds = new Set<string>();
  for (const { operation, endedAt } of [...pastCalls, ...openCalls, ...tasks]) {
    const { command } = operation;
    const timeGapMs = Math.max(0, (operation.at ?? 0) - topProcess.startedAt, topProcess.startedAt - (endedAt ?? 0));
    if (
      command === undefined ||
      (timeGapMs > EVENT_LAG_MS && (session.agent.showsOpenCalls || topProcess.startedAt > (endedAt ?? 0)))
    )
      continue;
    candidateIds.add(getOriginId(operation));
    const matchesCommand = members.some(
      (entry) => containsWordSequence(command, entry.argv.slice(1).join(' ')) || runsCommand(entry, command),
    );
    const detaches = (getCommandFacts(operation)?.detached.length ?? 0) > 0;
    const score = Number(matchesCommand) * 4 + Number(detaches) * 2 + 1 / (1 + timeGapMs);
    if (score > (best?.score ?? 0.01)) best = { operation, score };
  }
  if (!best) return undefined;
  const isNamed = containsWordSequence(best.operation.command ?? '', topProcess.argv.slice(1).join(' '));
  return { operation: best.operation, isGuess: candidateIds.size > 1 && !isNamed };
}
