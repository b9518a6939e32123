import { sep } from 'node:path';
import { detectAgentName } from '../monitor/agent-process.js';
import { createEnvironmentReader } from '../process/environment.js';
import { getWorkingDirectory } from '../process/inspect.js';
import { getRunIds, getSupervisorPid, parseJobMarker, parseRunKeepPatterns } from '../process/markers.js';
import { hasProcfs, readProc } from '../process/procfs.js';
import { listUserPidsWithPs } from '../process/ps.js';
import { compareByStartTime, listAllProcesses, type ProcessInfo, withDescendants } from '../process/table.js';
import { matchesAny } from '../process/tree.js';
import {
  collectEvidence,
  createSystemSnapshot,
  type Evidence,
  getAncestors,
  getOwnerKey,
  isEvidenceInherited,
  type SystemSnapshot,
} from './evidence.js';
import { filterInUse } from './in-use.js';

export interface Leftover extends Omit<Evidence, 'isOwnerDead'> {
  process: ProcessInfo;
  /** Why `reap` does not terminate it. */
  spared?: 'kept' | 'in-use';
}

export interface LeftoverFilter {
  keep: RegExp[];
  /** Selects only leftovers of these runs or sessions. */
  ids?: string[];
  /** Selects only processes whose working directory is in this real path, and their descendants. */
  under?: string;
}

/** The calling user's processes that were provably started by a run or an agent that is provably dead. Oldest first. */
export function findLeftovers({ keep, ids, under }: LeftoverFilter): Leftover[] {
  const allEntries = listAllProcesses().sort(compareByStartTime);
  const snapshot = createSystemSnapshot(allEntries, createEnvironmentReader());
  const callerAncestors = getAncestors(snapshot.table.get(process.pid), snapshot);
  // A marker that this process carries has leaked into the user's session, or its owner is alive but not visible.
  const inheritedOwnerKeys = new Set(
    callerAncestors.flatMap((entry) => collectEvidence(entry, snapshot)).map(getOwnerKey),
  );
  const userProcesses = filterByCurrentUser(allEntries).filter(
    (entry) => entry.pid > 1 && !callerAncestors.includes(entry),
  );
  const inScope = userProcesses.filter((entry) => under === undefined || hasWorkingDirectoryUnder(under, entry));

  const leftoversByPid = new Map<number, Leftover>();
  const deadOwners = new Set<string>();
  const inLiveRuns: ProcessInfo[] = [];
  const inLiveSessions: ProcessInfo[] = [];
  for (const entry of withDescendants(inScope, userProcesses)) {
    for (const evidence of collectEvidence(entry, snapshot).filter(
      (item) => !inheritedOwnerKeys.has(getOwnerKey(item)),
    )) {
      const { owner, id, proof } = evidence;
      if (evidence.isOwnerDead()) {
        if (!isEvidenceInherited(entry, evidence, snapshot)) continue;
        deadOwners.add(getOwnerKey(evidence));
        if (!leftoversByPid.has(entry.pid) && (!ids || ids.includes(id)))
          leftoversByPid.set(entry.pid, { process: entry, owner, id, proof });
      } else if (owner === 'stuckwatch') {
        inLiveRuns.push(
          entry,
          ...getAncestors(entry, snapshot).filter(
            (ancestor) => ancestor.pid === getSupervisorPid(id) && !callerAncestors.includes(ancestor),
          ),
        );
      } else {
        inLiveSessions.push(entry);
      }
    }
  }
  const marked = withDescendants(
    userProcesses.filter(({ pid }) => leftoversByPid.has(pid)),
    userProcesses,
  );
  if (marked.length === 0) return [];
  for (const entry of marked) {
    const parent = leftoversByPid.get(entry.ppid);
    if (parent && !leftoversByPid.has(entry.pid))
      leftoversByPid.set(entry.pid, { ...parent, process: entry, proof: `is a child of ${entry.ppid}` });
  }

  // Exemptions are checked beyond the filter: in the ancestors of marked processes, and in every terminal.
  const collectDescendants = (roots: ProcessInfo[]): Set<ProcessInfo> => new Set(withDescendants(roots, userProcesses));
  const ancestors = [...marked, ...userProcesses.filter(({ hasTerminal }) => hasTerminal)].flatMap((entry) =>
    getAncestors(entry, snapshot),
  );
  const relatedProcesses = [...new Set(ancestors)].filter((entry) => !callerAncestors.includes(entry));
  const markerCarriers = collectDescendants(
    relatedProcesses.filter((entry) =>
      collectEvidence(entry, snapshot).some((item) => deadOwners.has(getOwnerKey(item))),
    ),
  );
  const supervised = collectDescendants([
    ...inLiveRuns,
    ...relatedProcesses.filter(({ pid }) => isInOtherJob(pid, snapshot)),
  ]);
  // An agent started by an exited agent is still active. An agent that outlives its run is itself a leftover.
  const inActiveSessions = collectDescendants([...inLiveSessions, ...relatedProcesses.filter(detectAgentName)]);
  const kept = collectDescendants(
    [...markerCarriers].filter((entry) => matchesAny([...keep, ...getRunKeepPatterns(entry, snapshot)], entry)),
  );
  const inUseProcesses = new Set(filterInUse([...markerCarriers], snapshot));

  return allEntries.flatMap((entry) => {
    const leftover = leftoversByPid.get(entry.pid);
    if (!leftover || supervised.has(entry) || (leftover.owner !== 'stuckwatch' && inActiveSessions.has(entry)))
      return [];
    return { ...leftover, spared: kept.has(entry) ? 'kept' : inUseProcesses.has(entry) ? 'in-use' : undefined };
  });
}

function filterByCurrentUser(allEntries: ProcessInfo[]): ProcessInfo[] {
  const uid = process.getuid?.() ?? -1;
  if (hasProcfs()) return allEntries.filter(({ pid }) => readProc(`${pid}/status`).includes(`\nUid:\t${uid}\t`));
  const pids = new Set(listUserPidsWithPs(uid));
  return allEntries.filter(({ pid }) => pids.has(pid));
}

function hasWorkingDirectoryUnder(rootDirectory: string, { pid }: ProcessInfo): boolean {
  const directory = getWorkingDirectory(pid);
  return (
    directory !== undefined &&
    (directory + sep).startsWith(rootDirectory.endsWith(sep) ? rootDirectory : rootDirectory + sep)
  );
}

/** A caller inside a job may still terminate the leftovers of that job's agents. */
function isInOtherJob(pid: number, { environment }: SystemSnapshot): boolean {
  const job = parseJobMarker(environment(pid));
  return job !== undefined && job.id !== parseJobMarker(process.env)?.id;
}

function getRunKeepPatterns({ pid }: ProcessInfo, { environment }: SystemSnapshot): RegExp[] {
  return getRunIds(pid, environment(pid)).flatMap((id) => parseRunKeepPatterns(id, environment(pid)));
}
