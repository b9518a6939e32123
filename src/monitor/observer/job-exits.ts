import { basename } from 'node:path';
import { parseOutputTaskId } from '../../agents/session-layout.js';
import { getCommandFacts, getOriginId } from '../../analysis/session/operations.js';
import { type Operation, type Session, setBounded } from '../../analysis/session/state.js';
import type { DetachedJob } from '../../core/command.js';
import { ExitStatusReader, parseWaitStatus } from '../../process/exit-status.js';
import { getWorkingDirectory, listOpenFiles } from '../../process/inspect.js';
import type { ExitStatus } from '../../process/owned-process.js';
import { getIdentityKey, getRootProcesses, isAlive, type ProcessInfo, type Zombie } from '../../process/table.js';
import type { ProcessAttribution } from './attribution.js';
import { isSubshell } from './inside-wait.js';
import { containsWordSequence, isSleep } from './process-kinds.js';

const MAX_TRACKED_COUNT = 64;
/** A job can start this long before its call is read from the transcript, and this long after the call has ended. */
const START_TOLERANCE_MS = { before: 3000, after: 200 };
/** Their status says nothing about the program whose output they filter. */
const PIPELINE_FILTERS = /^(?:tee|cat|[efu]?grep|rg|sed|[gm]?awk|head|tail|tr|cut|ts)$/;

/** The exit happened between two times, in epoch milliseconds. */
export interface ExitInterval {
  earliestAt: number;
  latestAt: number;
}

interface JobProcess {
  startedAt: number;
  name: string;
  /** Both are empty for a process that exited between two samples. */
  args: string;
  outputNames: string[];
  directory?: string | undefined;
}

interface JobExit extends JobProcess, ExitInterval {
  status: ExitStatus | undefined;
}

/** Records the exit statuses of `&` jobs, which no transcript shows. */
export class JobExits {
  readonly #tracked = new Map<string, { entry: ProcessInfo; details: JobProcess; reader: ExitStatusReader }>();
  readonly #exits = new Map<string, JobExit>();
  #updatedAt = 0;

  update(attribution: ProcessAttribution, reaped: Zombie[], now: number): void {
    const interval = { earliestAt: this.#updatedAt, latestAt: now };
    this.#updatedAt = now;
    for (const [key, { entry, details, reader }] of this.#tracked) {
      if (isAlive(entry)) continue;
      setBounded(this.#exits, key, { ...details, ...interval, status: reader.read() });
      reader.close();
      this.#tracked.delete(key);
    }
    for (const zombie of reaped) {
      const { name, startedAt, waitStatus } = zombie;
      const exit = this.#exits.get(getIdentityKey(zombie)) ?? {
        name,
        startedAt,
        args: '',
        outputNames: [],
        ...interval,
      };
      setBounded(this.#exits, getIdentityKey(zombie), { ...exit, status: parseWaitStatus(waitStatus) });
    }
    const attached = [...attribution.running].flatMap(([operation, members]) => findAttachedJobs(operation, members));
    for (const entry of [...attribution.orphans.map(({ members }) => members[0] as ProcessInfo), ...attached]) {
      const key = getIdentityKey(entry);
      if (this.#tracked.has(key) || this.#exits.has(key) || this.#tracked.size >= MAX_TRACKED_COUNT) continue;
      this.#tracked.set(key, { entry, details: describeProcess(entry), reader: new ExitStatusReader(entry) });
    }
  }

  /** When `job` of `work` failed. `undefined` unless every exit that can be the job's was a failure. */
  findFailure(session: Session, operation: Operation, job: DetachedJob): ExitInterval | undefined {
    const commands = listCommands(session);
    const own = commands.find((command) => getOriginId(command.operation) === getOriginId(operation));
    const candidates = [...this.#exits.values()].filter(
      (exit) =>
        own &&
        mayHaveStarted(own, exit) &&
        isOfSession(session, exit) &&
        !PIPELINE_FILTERS.test(exit.name) &&
        exit.status?.signal !== 'SIGPIPE',
    );
    const identified = candidates.filter((exit) => isProcessOf(job, exit));
    const exits = identified.length > 0 ? identified : candidates;
    if (exits.length === 0 || exits.some(({ status }) => !status || status.code === 0)) return undefined;
    if (identified.length === 0) {
      // A job that its own shell reaped leaves no record, so a failure counts only if no job is unaccounted for.
      const starters = commands.filter((command) => exits.some((exit) => mayHaveStarted(command, exit)));
      if (starters.flatMap((command) => getCommandFacts(command.operation)?.detached ?? []).length > exits.length)
        return undefined;
    }
    return {
      earliestAt: Math.max(...exits.map(({ earliestAt, startedAt }) => Math.max(earliestAt, startedAt))),
      latestAt: Math.max(...exits.map(({ latestAt }) => latestAt)),
    };
  }
}

export interface CommandSpan {
  operation: Operation;
  endedAt: number | undefined;
}

/** Every shell command that the session remembers, once each. A task replaces the call that started it. */
export function listCommands({ pastCommands, calls, tasks }: Session): CommandSpan[] {
  const spans: CommandSpan[] = [
    ...pastCommands.map((operation) => ({ operation, endedAt: operation.endedAt })),
    ...calls.values().map((operation) => ({ operation, endedAt: undefined })),
    ...tasks.values().map((operation) => ({ operation, endedAt: operation.end?.at })),
  ].filter(({ operation }) => operation.command !== undefined);
  return [...new Map(spans.map((span) => [getOriginId(span.operation), span])).values()];
}

const mayHaveStarted = ({ operation, endedAt = Infinity }: CommandSpan, { startedAt }: JobProcess): boolean =>
  startedAt >= (operation.at ?? 0) - START_TOLERANCE_MS.before && startedAt <= endedAt + START_TOLERANCE_MS.after;

/** Around an agent that we did not start, an orphan may be anyone's. Only one in the session's directory counts. */
const isOfSession = ({ ownsAgent, cwd }: Session, { directory }: JobProcess): boolean =>
  ownsAgent || (cwd !== undefined && `${directory}/`.startsWith(`${cwd}/`));

const isProcessOf = (job: DetachedJob, { args, outputNames }: JobProcess): boolean =>
  outputNames.length > 0
    ? job.writes.some((path) => outputNames.includes(basename(path)))
    : containsWordSequence(job.text, args);

function describeProcess({ pid, startedAt, name, argv }: ProcessInfo): JobProcess {
  const outputs = listOpenFiles(pid, [1, 2]).filter(
    ({ target }) => /^\/(?!dev\/)/.test(target) && !parseOutputTaskId(target),
  );
  return {
    startedAt,
    name,
    directory: getWorkingDirectory(pid),
    args: argv.slice(1).join(' '),
    outputNames: outputs.map(({ target }) => basename(target)),
  };
}

/** The topmost processes of the jobs of a command whose shell still runs, as in `make > log & until …`. */
function findAttachedJobs(operation: Operation, members: ProcessInfo[]): ProcessInfo[] {
  const jobs = getCommandFacts(operation)?.detached ?? [];
  if (jobs.length === 0) return [];
  // A subshell that writes to a pipe is a command substitution.
  const isSubshellJob = (entry: ProcessInfo): boolean =>
    isSubshell(entry, members) && !listOpenFiles(entry.pid, [1])[0]?.target.startsWith('pipe:');
  const matches = members.filter(
    (entry) =>
      isSubshellJob(entry) || (!isSleep(entry) && jobs.some((job) => isProcessOf(job, describeProcess(entry)))),
  );
  return getRootProcesses(matches);
}
