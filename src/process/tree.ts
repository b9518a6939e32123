import { existsSync } from 'node:fs';
import { createEnvironmentReader } from './environment.js';
import { isDescendantOfRun } from './marker-origin.js';
import { getRunIds, parseJobMarker } from './markers.js';
import { listProc, readProc } from './procfs.js';
import { findSharedServerProcesses } from './shared-servers/find.js';
import { type ProcessPredicate, type StopResult, stopProcesses } from './stop.js';
import {
  compareByStartTime,
  getCommandLine,
  getIdentityKey,
  isAlive,
  listAllProcesses,
  type ProcessIdentity,
  type ProcessInfo,
  readProcess,
  withDescendants,
} from './table.js';

/** Identifies the processes of a run. Serializable, so that another process can take over their cleanup. */
export interface OwnershipRecord {
  runId: string;
  /** The command that was started. */
  root: ProcessIdentity;
  argv: string[];
  /** While this subreaper is running, its descendants are the owned processes. Otherwise markers identify them. */
  subreaper?: ProcessIdentity;
  /** The job that the run was started in, which is therefore not exempt. Defaults to this process's job. */
  jobId?: string;
}

export interface SparedJob {
  name: string;
  /** The pid of the job's runner. */
  pid: number;
}

export interface OwnedTree {
  /** The running owned processes, including kept ones. Excludes the subreaper and durable jobs. */
  listProcesses(): ProcessInfo[];
  /** It, or a live ancestor below the command itself, matches a `keep` pattern, or it belongs to a server that others use. */
  isKept(process: ProcessInfo): boolean;
  /** Running durable jobs started from this tree. Without a subreaper, only those that were observed in it. */
  getSparedJobs(): SparedJob[];
  /** Terminates every process of `listProcesses()` that is not kept. */
  terminateTree(graceMs: number, skipsTerm?: ProcessPredicate): Promise<StopResult>;
}

/** `getCommands` returns the shell commands that the agent has executed. They identify its own sessions in a server. */
export function createOwnedTree(
  ownership: OwnershipRecord,
  keep: RegExp[],
  getCommands: () => string[] = () => [],
): OwnedTree {
  const ownJobId = ownership.jobId ?? parseJobMarker(process.env)?.id;
  let keptKeys = new Set<string>();
  let knownKeys = new Set([getIdentityKey(ownership.root)]);

  function scanTree(): { owned: ProcessInfo[]; jobs: SparedJob[] } {
    const environment = createEnvironmentReader();
    let descendants = ownership.subreaper && listDescendants(ownership.subreaper);
    if (!descendants) {
      const all = listAllProcesses();
      const lookup = { table: new Map(all.map((entry) => [entry.pid, entry])), environment };
      const table = all.filter(({ pid, startTime }) => pid !== process.pid && startTime >= ownership.root.startTime);
      const isOwned = (entry: ProcessInfo): boolean =>
        knownKeys.has(getIdentityKey(entry)) ||
        (getRunIds(entry.pid, environment(entry.pid)).includes(ownership.runId) &&
          isDescendantOfRun(entry, ownership.runId, lookup));
      descendants = withDescendants(table.filter(isOwned), table);
    }
    knownKeys = new Set([ownership.root, ...descendants].map(getIdentityKey));

    const inJobs: ProcessInfo[] = [];
    const jobs = new Map<string, SparedJob>();
    for (const entry of descendants.sort(compareByStartTime)) {
      const job = entry.pid === ownership.root.pid ? undefined : parseJobMarker(environment(entry.pid));
      if (!job || job.id === ownJobId) continue;
      inJobs.push(entry);
      if (!jobs.has(job.id)) jobs.set(job.id, { name: job.name, pid: entry.pid });
    }
    const spared = new Set(withDescendants(inJobs, descendants));
    const owned = descendants.filter((entry) => !spared.has(entry));
    const shared = findSharedServerProcesses({
      runId: ownership.runId,
      owned,
      environment,
      getCommands: () => [ownership.argv.join(' '), ...getCommands()],
    });
    keptKeys = getKeptKeys(owned).union(new Set(shared.map(getIdentityKey)));
    return { owned, jobs: [...jobs.values()] };
  }

  function getKeptKeys(owned: ProcessInfo[]): Set<string> {
    // An agent's prompt can match any pattern, so the root's command line, which its forks share, is excluded.
    const rootCommandLines = [
      ownership.argv.join(' '),
      ...owned.filter(({ pid }) => pid === ownership.root.pid).map(getCommandLine),
    ];
    const matching = owned.filter(
      (entry) => !rootCommandLines.includes(getCommandLine(entry)) && matchesAny(keep, entry),
    );
    return new Set(withDescendants(matching, owned).map(getIdentityKey));
  }

  const listProcesses = (): ProcessInfo[] => scanTree().owned;
  function isKept(entry: ProcessInfo): boolean {
    if (!knownKeys.has(getIdentityKey(entry))) listProcesses();
    return keptKeys.has(getIdentityKey(entry));
  }
  return {
    listProcesses,
    isKept,
    getSparedJobs: () => scanTree().jobs,
    terminateTree: (graceMs, skipsTerm) =>
      stopProcesses(() => listProcesses().filter((entry) => !isKept(entry)), graceMs, skipsTerm),
  };
}

export function matchesAny(patterns: RegExp[], entry: ProcessInfo): boolean {
  // Unlike `test`, `search` keeps no state in a pattern that has the g flag.
  return patterns.some((pattern) => getCommandLine(entry).search(pattern) >= 0);
}

/** Includes children that have exited and are not reaped yet. `undefined` if the kernel does not list children. */
export function listChildPids(pid: number): number[] | undefined {
  if (!existsSync(`/proc/${pid}/task/${pid}/children`)) return undefined;
  const lists = listProc(`${pid}/task`).map((thread) => readProc(`${pid}/task/${thread}/children`));
  return lists.join(' ').split(' ').filter(Boolean).map(Number);
}

const MAX_TRAVERSAL_ATTEMPTS = 20;

/** `undefined` once `subreaper` has exited, as its orphans have been reparented. */
function listDescendants(subreaper: ProcessIdentity): ProcessInfo[] | undefined {
  const found = new Map<number, ProcessInfo>();
  // A child that exits during the traversal reparents its children to the subreaper, whose list was already read.
  for (let attempt = 0, previousChildren = ''; attempt < MAX_TRAVERSAL_ATTEMPTS; attempt++) {
    const children = listChildPids(subreaper.pid);
    if (!children) {
      const table = listAllProcesses();
      const roots = table.filter(({ ppid }) => ppid === subreaper.pid);
      for (const entry of withDescendants(roots, table)) found.set(entry.pid, entry);
      break;
    }
    if (children.join() === previousChildren) break;
    previousChildren = children.join();
    const queue = children.filter((pid) => !found.has(pid));
    for (const pid of queue) {
      const entry = readProcess(pid);
      // The parent is checked in case the pid was reused since it was listed.
      if (!entry || found.has(pid) || (entry.ppid !== subreaper.pid && !found.has(entry.ppid))) continue;
      found.set(pid, entry);
      queue.push(...(listChildPids(pid) ?? []));
    }
  }
  return isAlive(subreaper) ? [...found.values()] : undefined;
}
