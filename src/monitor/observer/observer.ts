import { AGENTS } from '../../agents/index.js';
import { isRepeating } from '../../analysis/session/repetition/detector.js';
import type { Session } from '../../analysis/session/state.js';
import { getLastTurn } from '../../analysis/session/turns.js';
import type { TranscriptEvent } from '../../core/events.js';
import type { OperationSample, ProcessSample } from '../../core/process-sample.js';
import { isChannel } from '../../process/blocking.js';
import { isReadingStdin } from '../../process/inspect.js';
import { getCommandLine, getIdentityKey, type ProcessInfo, withDescendants, type Zombie } from '../../process/table.js';
import { type ProcessAttribution, ProcessAttributor } from './attribution.js';
import { JobExits } from './job-exits.js';
import { OperationSampler } from './operation-sampler.js';
import { sampleOrphans } from './orphan-sampler.js';
import { ProcessDetailCache } from './process-detail-cache.js';
import { getInlineScript } from './process-kinds.js';
import type { ObserverContext } from './proofs/proof.js';
import { RemainingWorkDetector } from './remaining-work.js';

/** Maximum delay between the start of a call's processes and its event. */
const CALL_LAG_MS = 1000;
/** The agent's helpers have started within this long after its first event. */
const HELPER_STARTUP_MS = 500;

/** The processes that are provably one agent's. */
export interface AgentTree {
  pid: number;
  listProcesses(): ProcessInfo[];
  isKept(entry: ProcessInfo): boolean;
  getSparedJobs(): unknown[];
  /** The orphans that a subreaper of ours has reaped since the last call. */
  takeReaped?(): Zombie[];
}

/** Samples an agent's processes for its session. Sends no signals. */
export class Observer {
  readonly #tree: AgentTree;
  readonly #detailCache = new ProcessDetailCache();
  readonly #remainingWork = new RemainingWorkDetector();
  readonly #attributor = new ProcessAttributor(this.#detailCache);
  readonly #jobExits = new JobExits();
  #samplers = new Map<string, OperationSampler>();
  #sampledAt = 0;
  #attribution: ProcessAttribution = { running: new Map(), orphans: [], unattributed: [] };
  #table: ProcessInfo[] = [];
  #observedCalls = new Map<string, ProcessInfo>();
  #firstEventAt: number | undefined;

  constructor(tree: AgentTree) {
    this.#tree = tree;
  }

  /** True if a producer's exit may be confirmed within seconds. */
  get hasPendingConfirmation(): boolean {
    return this.#samplers.values().some((sampler) => sampler.hasPendingConfirmation);
  }

  sample(session: Session, now: number): ProcessSample {
    const table = this.#tree.listProcesses();
    this.#detailCache.beginSample(table, now);
    this.#remainingWork.startSample(table, now);
    if (session.phase === 'exited') this.#detailCache.clearPorts();
    this.#firstEventAt ??= session.lastEventAt;
    const attribution = this.#attributor.attributeProcesses(session, table, this.#tree.pid);
    this.#attribution = attribution;
    this.#jobExits.update(attribution, this.#tree.takeReaped?.() ?? [], now);
    const context: ObserverContext = {
      session,
      attribution: attribution,
      detailCache: this.#detailCache,
      rootPid: this.#tree.pid,
      previousTable: this.#table,
      jobExits: this.#jobExits,
      now,
      previousAt: this.#sampledAt,
      getUnattributedWork: () => this.#getUnattributedWork(),
      hasJobs: () => this.#tree.getSparedJobs().length > 0,
    };
    this.#table = table;
    this.#sampledAt = now;
    const previousSamplers = this.#samplers;
    this.#samplers = new Map();
    const operations = new Map<string, OperationSample>();
    const isKept = (entry: ProcessInfo): boolean => this.#tree.isKept(entry);
    for (const [operation, members] of attribution.running) {
      const sampler = previousSamplers.get(operation.id) ?? new OperationSampler(this.#remainingWork);
      this.#samplers.set(operation.id, sampler);
      operations.set(operation.id, { ...sampler.sample(context, operation, members), kept: members.some(isKept) });
    }
    return {
      operations,
      orphans: sampleOrphans(context, this.#remainingWork, isKept),
      otherWork:
        this.#isServerWorking(session) || this.#getUnattributedCommands().length > 0 || this.#isToolActive(session),
      hasRunningJobs: isRepeating(session) && context.hasJobs(),
      hosted: !session.hasExternalInput && this.#isHosted(),
      readingStdin:
        session.lastEventAt === undefined &&
        attribution.unattributed.some(
          (entry) => isChannel(this.#detailCache.getStandardFiles(entry)[0]) && isReadingStdin(entry.pid),
        ),
    };
  }

  /** For an agent that reports a command only after it ends: call events derived from the last sample. */
  getObservedCallEvents(session: Session): TranscriptEvent[] {
    const events: TranscriptEvent[] = [];
    const running = new Set([...this.#attribution.running.keys()].map(({ id }) => id));
    for (const callId of this.#observedCalls.keys()) {
      if (running.has(callId)) continue;
      this.#observedCalls.delete(callId);
      events.push({ type: 'call-ended', callId, outcome: 'error', digest: () => callId });
    }
    const turn = getLastTurn(session);
    for (const shell of turn && !turn.end
      ? this.#getUnattributedCommands().filter(({ pid, sid }) => pid === sid)
      : []) {
      const command = getInlineScript(shell) ?? getCommandLine(shell);
      const callId = `pid-${shell.pid}`;
      this.#observedCalls.set(callId, shell);
      events.push({
        type: 'call-started',
        callId,
        tool: 'shell',
        kind: 'shell',
        signature: callId,
        command,
        observed: true,
      });
    }
    return events;
  }

  /**
   * Returns a function that lists the current processes of `subject` (a task id, call id or orphan pids), except those
   * that match `--keep`.
   */
  createProcessFinder(subject: string | number | number[] | undefined): (() => ProcessInfo[]) | undefined {
    const { running, orphans } = this.#attribution;
    const members =
      typeof subject === 'string'
        ? [...running].find(([operation]) => operation.id === subject)?.[1]
        : orphans.flatMap((group) => ([subject].flat().includes(group.members[0]?.pid) ? group.members : []));
    if (!members?.length) return undefined;
    const knownKeys = new Set(members.map(getIdentityKey));
    const sessions = new Set(
      typeof subject === 'string' ? members.flatMap(({ pid, sid }) => (pid === sid ? sid : [])) : [],
    );
    return () => {
      const table = this.#tree.listProcesses();
      const roots = table.filter((entry) => knownKeys.has(getIdentityKey(entry)) || sessions.has(entry.sid));
      return withDescendants(roots, table).filter((entry) => entry.pid !== this.#tree.pid && !this.#tree.isKept(entry));
    };
  }

  /**
   * A script can hide `--input-format stream-json` from stuckwatch's argv. An agent started by a tool has another
   * stdin.
   */
  #isHosted(): boolean {
    const { unattributed } = this.#attribution;
    const root = unattributed.find(({ pid }) => pid === this.#tree.pid);
    const stdin = root && this.#detailCache.getStandardFiles(root)[0];
    return (
      isChannel(stdin) &&
      unattributed.some(
        (entry) =>
          this.#detailCache.getStandardFiles(entry)[0] === stdin &&
          AGENTS.some((agent) => agent.parseInvocation(entry.argv)?.hasExternalInput),
      )
    );
  }

  #isServerWorking(session: Session): boolean {
    const helpers = this.#attribution.unattributed.filter(
      (entry) =>
        entry.pid !== this.#tree.pid &&
        isChannel(this.#detailCache.getStandardFiles(entry)[0]) &&
        !AGENTS.some((agent) => agent.parseInvocation(entry.argv)),
    );
    return this.#remainingWork.isServerWorking(session, helpers);
  }

  /**
   * A helper's activity never counts, but that of its children during an open call does, as when an MCP server runs a
   * build.
   */
  #isToolActive(session: Session): boolean {
    const call = [...session.calls.values()].findLast(({ event }) => event.kind === 'other');
    if (!call) return false;
    const minStartedAt = Math.max((call.at ?? 0) - CALL_LAG_MS, this.#firstEventAt ?? 0);
    const started = this.#attribution.unattributed.filter(
      ({ ppid, startedAt }) => ppid !== this.#tree.pid && startedAt > minStartedAt,
    );
    return !this.#detailCache.areIdle(started);
  }

  /** Commands that the transcript does not show, and what the agent's helpers have started during the session. */
  #getUnattributedWork(): ProcessInfo[] {
    const minStartedAt = (this.#firstEventAt ?? 0) + HELPER_STARTUP_MS;
    const started = this.#attribution.unattributed.filter(
      (entry) => entry.pid !== this.#tree.pid && entry.ppid !== this.#tree.pid && entry.startedAt > minStartedAt,
    );
    return [...this.#getUnattributedCommands(), ...started];
  }

  /**
   * Processes that belong to no call. Excludes MCP and language servers, which read a pipe from the agent or predate
   * its first event.
   */
  #getUnattributedCommands(): ProcessInfo[] {
    const { unattributed } = this.#attribution;
    const root = unattributed.find(({ pid }) => pid === this.#tree.pid);
    if (!root || this.#firstEventAt === undefined) return [];
    const agentStdin = this.#detailCache.getStandardFiles(root)[0];
    const others = unattributed.filter((entry) => entry !== root);
    const readsFromAgent = (entry: ProcessInfo): boolean => {
      const stdin = this.#detailCache.getStandardFiles(entry)[0];
      return isChannel(stdin) && stdin !== agentStdin;
    };
    const startedAfterFirstEvent = (entry: ProcessInfo): boolean =>
      entry.startedAt > (this.#firstEventAt as number) + HELPER_STARTUP_MS;
    const isCommand = (entry: ProcessInfo): boolean => {
      const parent = others.find(({ pid }) => pid === entry.ppid);
      if (readsFromAgent(entry) || (parent && readsFromAgent(parent))) return false;
      return (entry.pid === entry.sid && entry.sid !== root.sid) || (startedAfterFirstEvent(entry) && !parent);
    };
    return others.filter(isCommand);
  }
}
