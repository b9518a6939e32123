import { AGENTS } from '../agents/index.js';
import type { OwnerEvidence, OwnerProbe } from '../agents/process-adapter.js';
import { detectAgentName } from '../monitor/agent-process.js';
import { listOpenFiles } from '../process/inspect.js';
import { isDescendantOfRun, isMarkerInherited } from '../process/marker-origin.js';
import { getRunIds, getSupervisorPid } from '../process/markers.js';
import { hasProcfs, readProcLink } from '../process/procfs.js';
import type { ProcessInfo } from '../process/table.js';

/** Evidence that a process was started by a run or by an agent's session. */
export interface Evidence extends OwnerEvidence {
  /** An agent's name, or `stuckwatch`, whose `id` is a run id. */
  owner: string;
}

export interface SystemSnapshot {
  table: Map<number, ProcessInfo>;
  environment(pid: number): Record<string, string>;
  getLiveAgents(name: string): ProcessInfo[];
}

export const getOwnerKey = ({ owner, id }: Pick<Evidence, 'owner' | 'id'>): string => `${owner}:${id}`;

export function collectEvidence(entry: ProcessInfo, snapshot: SystemSnapshot): Evidence[] {
  const environment = snapshot.environment(entry.pid);
  // An owner predates its children, so a newer process with the same pid is a pid reuse.
  const couldOwn = (other?: ProcessInfo): boolean => !!other && other.startTime <= entry.startTime;
  const hasExited = (pid: number): boolean => !couldOwn(snapshot.table.get(pid));

  const evidence = getRunIds(entry.pid, environment).map((id): Evidence => {
    const pid = getSupervisorPid(id);
    const proof = `carries the marker of run ${id}, whose supervisor (pid ${pid}) has ended`;
    return { owner: 'stuckwatch', id, proof, isOwnerDead: () => pid !== undefined && hasExited(pid) };
  });
  // A pid recorded in another pid namespace is not valid in this one.
  const isLocal = (): boolean => readProcLink(`${entry.pid}/ns/pid`) === readProcLink('self/ns/pid');
  for (const { name, processAdapter } of AGENTS) {
    const probe: OwnerProbe = {
      environment,
      hasProcfs: hasProcfs(),
      listOutputFiles: () =>
        listOpenFiles(entry.pid, [1, 2]).flatMap(({ target, writable }) => (writable ? target : [])),
      isAlive: (pid) => snapshot.table.has(pid),
      hasExited,
      listOlderAgents: () =>
        snapshot
          .getLiveAgents(name)
          .filter(couldOwn)
          .map((agent) => ({
            pid: agent.pid,
            environment: snapshot.environment(agent.pid),
            isAncestor: getAncestors(entry, snapshot).includes(agent),
          })),
    };
    for (const item of processAdapter.findOwnerEvidence?.(probe) ?? [])
      evidence.push({ ...item, owner: name, isOwnerDead: () => isLocal() && item.isOwnerDead() });
  }
  return evidence;
}

/** False if `entry` has `evidence` only because a service manager passed on its client's environment. */
export function isEvidenceInherited(entry: ProcessInfo, evidence: Evidence, snapshot: SystemSnapshot): boolean {
  if (evidence.owner === 'stuckwatch') return isDescendantOfRun(entry, evidence.id, snapshot);
  const hasEvidence = (ancestor: ProcessInfo): boolean =>
    collectEvidence(ancestor, snapshot).some((other) => getOwnerKey(other) === getOwnerKey(evidence));
  return isMarkerInherited(entry, hasEvidence, snapshot);
}

export function createSystemSnapshot(
  processes: ProcessInfo[],
  environment: SystemSnapshot['environment'],
): SystemSnapshot {
  let agents: { entry: ProcessInfo; name?: string }[] | undefined;
  return {
    table: new Map(processes.map((entry) => [entry.pid, entry])),
    environment,
    getLiveAgents(name) {
      agents ??= processes.map((entry) => ({ entry, name: detectAgentName(entry) })).filter((agent) => agent.name);
      return agents.filter((agent) => agent.name === name).map(({ entry }) => entry);
    },
  };
}

/** Includes `entry` itself. */
export function getAncestors(entry: ProcessInfo | undefined, { table }: SystemSnapshot): ProcessInfo[] {
  const ancestors = new Set<ProcessInfo>();
  for (let next = entry; next && !ancestors.has(next); next = table.get(next.ppid)) ancestors.add(next);
  return [...ancestors];
}
