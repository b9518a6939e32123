import { getCommandFacts } from '../../analysis/session/operations.js';
import type { Session } from '../../analysis/session/state.js';
import { computeCommandFacts } from '../../analysis/shell/command-facts.js';
import type { CommandFacts, Lifetime } from '../../core/command.js';
import type { RemainingWork } from '../../core/process-sample.js';
import { getIdentityKey, type ProcessInfo, withDescendants } from '../../process/table.js';
import type { ProcessGroup } from './attribution.js';
import { containsWordSequence, isShell, isShellOrWaitUtility, isSleep } from './process-kinds.js';
import { readProcessSource } from './process-source.js';
import { ProgressMeter } from './progress-meter.js';

/** How long a command that the model put in the background may pause and still count as progressing. */
const COMMAND_PAUSE_MS = 20_000;
/** The same for a process that detached itself, which is usually a tool's daemon. */
const DAEMON_PAUSE_MS = 3000;
/** A tool server counts as working for this long after its last activity. */
const SERVER_ACTIVITY_MS = 2000;

const isOpenEnded = ({ kind }: Lifetime): boolean => kind === 'unbounded' || kind === 'endless';

/** Whether `sleep` belongs to the unbounded loop of `facts`, and not to the commands around that loop. */
const isLoopSleep = (sleep: ProcessInfo, { lifetime, sleepsOutsideWait }: CommandFacts): boolean =>
  lifetime.kind !== 'unbounded' || sleepsOutsideWait === 0 || containsWordSequence(lifetime.loop, sleep.argv.join(' '));

/** Tells finite work that is still progressing from servers, loops and idle processes. */
export class RemainingWorkDetector {
  readonly #meter = new ProgressMeter();
  /** By process identity and command line, which `exec` changes. */
  #facts = new Map<string, CommandFacts>();
  #previousFacts = new Map<string, CommandFacts>();
  /** The agent's helpers that were idle when last measured outside a tool call. */
  #idleHelpers = new Set<string>();
  #now = 0;

  startSample(table: readonly ProcessInfo[], now: number): void {
    this.#meter.startSample(table, now);
    this.#previousFacts = this.#facts;
    this.#facts = new Map();
    this.#now = now;
  }

  /** For a background task. A listening port does not make it a server while this is true. */
  isTaskProgressing(members: ProcessInfo[]): boolean {
    if (this.isOnlyEndless(members)) return false;
    return this.#meter.isProgressing(members, COMMAND_PAUSE_MS) || this.#isInScriptedSleep(members);
  }

  /** True if one of `members` was seen to compute or write after `at`. */
  hasWorkedSince(members: ProcessInfo[], at: number): boolean {
    return members.map((entry) => this.#meter.measure(entry)).some(({ activeAt = 0 }) => activeAt > at);
  }

  classifyOrphan({ operation, members }: ProcessGroup): RemainingWork {
    const detached = (operation && getCommandFacts(operation)?.detached) ?? [];
    const isLoop = detached.length > 0 && detached.every(({ lifetime }) => isOpenEnded(lifetime));
    if (members.every(isSleep) || this.isOnlyEndless(members)) return 'none';
    const scripts = members.filter(isShell).map((entry) => this.#getFacts(entry));
    const loops = [...scripts, ...detached.map(({ text }) => computeCommandFacts(text))].filter(({ lifetime }) =>
      isOpenEnded(lifetime),
    );
    const isOnlyWaiting = members.every(
      (entry) => isShellOrWaitUtility(entry) || (isShell(entry) && isOpenEnded(this.#getFacts(entry).lifetime)),
    );
    const hasLoop = isLoop || scripts.some(({ lifetime }) => isOpenEnded(lifetime));
    if (
      hasLoop &&
      isOnlyWaiting &&
      members.filter(isSleep).every((entry) => loops.some((facts) => isLoopSleep(entry, facts)))
    )
      return 'none';
    const pauseMs = detached.length > 0 ? COMMAND_PAUSE_MS : DAEMON_PAUSE_MS;
    if (this.#meter.isProgressing(members, pauseMs) || this.#isInScriptedSleep(members)) {
      const hasWorked = members.some((entry) => this.#meter.measure(entry).activeAt !== undefined);
      return hasWorked ? 'progressing' : 'presumed';
    }
    return detached.length > 0 ? 'quiet' : 'none';
  }

  /**
   * Whether one of the agent's `helpers` works on an open tool call. Processor time alone counts only for a helper that
   * the tool's name mentions, or that was idle before the call: a helper that always spins shows nothing.
   */
  isServerWorking(session: Session, helpers: ProcessInfo[]): boolean {
    const tools = [...session.calls.values()].flatMap(({ event }) => (event.kind === 'other' ? event.tool : []));
    const isRecent = (at: number | undefined): boolean => at !== undefined && this.#now - at < SERVER_ACTIVITY_MS;
    if (tools.length === 0) {
      const idle = helpers.filter((entry) => {
        const { activeAt, firstMeasuredAt } = this.#meter.measure(entry);
        return firstMeasuredAt < this.#now && activeAt !== this.#now;
      });
      this.#idleHelpers = new Set(idle.map(getIdentityKey));
      return false;
    }
    const toolWords = new Set(tools.flatMap((tool) => tool.toLowerCase().match(/[a-z\d]+/g) ?? []));
    const isNamed = ({ argv }: ProcessInfo): boolean =>
      (
        argv
          .join(' ')
          .toLowerCase()
          .match(/[a-z\d]{3,}/g) ?? []
      ).some((word) => toolWords.has(word));
    const working = helpers.filter((entry) => {
      const { activeAt, wroteAt } = this.#meter.measure(entry);
      return (
        isRecent(wroteAt) || (isRecent(activeAt) && (this.#idleHelpers.has(getIdentityKey(entry)) || isNamed(entry)))
      );
    });
    return working.length > 0;
  }

  /** A finite script has declared how long it pauses. */
  #isInScriptedSleep(members: ProcessInfo[]): boolean {
    return members.some((entry) => {
      const parent = isSleep(entry) ? members.find(({ pid }) => pid === entry.ppid) : undefined;
      if (!parent || isOpenEnded(this.#getFacts(entry).lifetime)) return false;
      const facts = this.#getFacts(parent);
      return !isOpenEnded(facts.lifetime) || !isLoopSleep(entry, facts);
    });
  }

  /** True if `members` has only programs that never end, their descendants and their launchers. */
  isOnlyEndless(members: ProcessInfo[]): boolean {
    const endless = members.filter((entry) => {
      const lifetime = isShell(entry) ? undefined : this.#getFacts(entry).lifetime;
      // A parent may have work to do once a follower has ended by itself.
      return lifetime?.kind === 'endless' && !(lifetime.mayEnd && members.some(({ pid }) => pid === entry.ppid));
    });
    const covered = new Set(withDescendants(endless, members).map(({ pid }) => pid));
    const isLeaf = (entry: ProcessInfo): boolean => !members.some(({ ppid }) => ppid === entry.pid);
    return members.filter(isLeaf).every(({ pid }) => covered.has(pid));
  }

  #getFacts(entry: ProcessInfo): CommandFacts {
    const key = `${getIdentityKey(entry)} ${entry.argv.join(' ')}`;
    return this.#facts.getOrInsertComputed(
      key,
      () => this.#previousFacts.get(key) ?? computeCommandFacts(readProcessSource(entry)),
    );
  }
}
