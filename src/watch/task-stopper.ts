import { findAgent } from '../agents/index.js';
import { getFindingVerdict } from '../analysis/finding-kinds.js';
import type { Session } from '../analysis/session/state.js';
import { setBounded } from '../analysis/session/state.js';
import type { Finding } from '../core/findings.js';
import type { LiveSession } from '../monitor/live-session.js';
import { hasReplacedShell, runsCommand } from '../monitor/observer/process-kinds.js';
import { toPublicFinding } from '../monitor/session-report.js';
import { stopSubject } from '../monitor/stop-subject.js';
import { readEnvironment } from '../process/inspect.js';
import type { ProcessInfo } from '../process/table.js';
import type { AgentLink } from './agent-link.js';
import type { KillSettings } from './options.js';

/** Finding the agent and the task's processes can take several polls. */
const LOOKUP_TIMEOUT_MS = 2000;
/**
 * Keys of the tasks being stopped. Shared across instances, because an agent that writes two logs is followed twice.
 */
const stopsInProgress = new Set<string>();

interface StopTarget {
  live: LiveSession;
  session: Session;
  link: AgentLink;
  log: { path: string; latestSession: unknown };
}

type OwnershipCheck = { find: () => ProcessInfo[] } | { skipReason: string };

/** Stops a session's stuck tasks if process ownership is proved, and otherwise emits a warning with the reason. */
export class TaskStopper {
  pendingStop: Promise<void> | undefined;
  readonly #watched: StopTarget;
  readonly #settings: KillSettings;
  /** By finding key. */
  readonly #firstSeenAt = new Map<string, number>();
  readonly #skippedKeys = new Map<string, true>();
  readonly #attemptedKeys = new Map<string, true>();
  #killCount = 0;

  constructor(watched: StopTarget, settings: KillSettings) {
    this.#watched = watched;
    this.#settings = settings;
  }

  stopStuckTasks(findings: readonly Finding[]): void {
    if (this.pendingStop || this.#watched.session.phase !== 'live') return;
    const stuck = findings.filter(
      (finding) => getFindingVerdict(finding) === 'stuck' && !this.#attemptedKeys.has(finding.key),
    );
    const stops = stuck.flatMap((finding) => {
      const ownership = this.#checkOwnership(finding);
      if ('find' in ownership) return this.#stopTask(finding, ownership.find);
      this.#reportSkip(finding, ownership.skipReason);
      return [];
    });
    if (stops.length === 0) return;
    // Tasks that block the agent together count as one kill, as in `run`.
    this.#killCount++;
    this.pendingStop = Promise.allSettled(stops).then(() => {
      this.pendingStop = undefined;
    });
  }

  #checkOwnership({ key, taskId, callId, command = '' }: Finding): OwnershipCheck {
    const { link, log, session } = this.#watched;
    const { maxKills } = this.#settings;
    const operationId = taskId ?? callId;
    if (operationId === undefined) return { skipReason: 'no task blocks the agent, and watch never ends an agent' };
    if (this.#killCount >= maxKills)
      return { skipReason: `the session has had the ${maxKills} stops that --max-kills allows` };
    if (!link.process) return { skipReason: 'no live agent on this machine provably writes this log' };
    const sample = session.sample?.operations.get(operationId);
    if (sample?.kept) return { skipReason: 'its processes are kept, or not provably its own' };
    const unverified = { skipReason: 'no process is provably its own' };
    const find =
      sample && !this.#skippedKeys.has(key)
        ? link.createProcessFinder(log.path, log.latestSession === this.#watched, operationId)
        : undefined;
    const members = find?.() ?? [];
    // The verdict is based on the logged `command`, so one of the processes must be running it.
    if (!find || !members.some((entry) => runsCommand(entry, command) || hasReplacedShell(entry, command)))
      return unverified;
    // One process of such an agent can serve many sessions, and each may run the same command.
    const variable = findAgent(session.agent)?.processAdapter.sessionIdVariable;
    const belongsToOtherSession = ({ pid }: ProcessInfo): boolean =>
      variable !== undefined && (readEnvironment(pid)[variable] ?? session.id) !== session.id;
    return members.some(belongsToOtherSession) ? unverified : { find };
  }

  async #stopTask(finding: Finding, find: () => ProcessInfo[]): Promise<void> {
    const { session } = this.#watched;
    const stopKey = `${session.id} ${finding.taskId ?? finding.callId}`;
    setBounded(this.#attemptedKeys, finding.key, true);
    if (stopsInProgress.has(stopKey)) return;
    stopsInProgress.add(stopKey);
    try {
      this.#watched.live.recordAction(
        await stopSubject(toPublicFinding(session, finding), find, this.#settings.graceMs),
      );
    } finally {
      stopsInProgress.delete(stopKey);
    }
  }

  #reportSkip({ key, taskId, callId }: Finding, reason: string): void {
    if (!this.#firstSeenAt.has(key)) setBounded(this.#firstSeenAt, key, Date.now());
    if (this.#skippedKeys.has(key) || Date.now() - (this.#firstSeenAt.get(key) as number) < LOOKUP_TIMEOUT_MS) return;
    setBounded(this.#skippedKeys, key, true);
    const summary = taskId
      ? `Task ${taskId} was not stopped`
      : callId
        ? 'The command was not stopped'
        : 'Nothing was stopped';
    this.#watched.live.warn(`${summary}: ${reason}.`);
  }
}
