// A service manager such as pm2 or systemd copies its client's environment to the application that it starts. A
// marker variable is therefore proof of ownership only if the process inherited it from its parent.
import { hasRunVariable, readLimitMarker } from './markers.js';
import { hasProcfs } from './procfs.js';
import type { ProcessInfo } from './table.js';

export interface ProcessLookup {
  table: Map<number, ProcessInfo>;
  environment(pid: number): Record<string, string>;
}

/** Programs that adopt orphans. The kernel does not expose the subreaper flag of another process. */
const SUBREAPER_NAME =
  /^(?:systemd|init|launchd|tini(?:-static)?|dumb-init|docker-init|catatonit|conmon|containerd-shim.*|bwrap|Relay\(\d+\)|stuckwatch.*)$/;

/** True if `entry`, which has a marker of run `runId`, descends from that run's command. */
export function isDescendantOfRun(entry: ProcessInfo, runId: string, lookup: ProcessLookup): boolean {
  // Only fork passes the limit on. A nested run replaces it with the id of a run whose variable is set too.
  const limit = readLimitMarker(entry.pid);
  if (limit.type === 'default') return false;
  if (limit.type === 'run' && limit.runId === runId) return true;
  if (limit.type === 'run' && !hasRunVariable(limit.runId, lookup.environment(entry.pid))) return false;
  return isMarkerInherited(entry, ({ pid }) => hasRunVariable(runId, lookup.environment(pid)), lookup);
}

/** False if the oldest ancestor of `entry` that satisfies `hasMarker` was started by a process that does not. */
export function isMarkerInherited(
  entry: ProcessInfo,
  hasMarker: (ancestor: ProcessInfo) => boolean,
  { table, environment }: ProcessLookup,
): boolean {
  const marked = new Set([entry]);
  let oldest = entry;
  let parent = table.get(entry.ppid);
  for (; parent && parent.pid > 1 && !marked.has(parent) && hasMarker(parent); parent = table.get(parent.ppid)) {
    marked.add(parent);
    oldest = parent;
  }
  // systemd both adopts orphans and starts services, and sets this variable for the latter.
  if (environment(oldest.pid).SYSTEMD_EXEC_PID === String(oldest.pid)) return false;
  if (!parent || parent.pid <= 1 || SUBREAPER_NAME.test(parent.name)) return true;
  // A child starts in its parent's session or in a new one. In any other session it has been adopted.
  return hasProcfs() && oldest.sid !== oldest.pid && oldest.sid !== parent.sid;
}
