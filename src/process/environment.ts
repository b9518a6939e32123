import { hasProcfs, readProc } from './procfs.js';
import { readEnvironmentsWithPs, toEnvironment } from './ps.js';

/** The initial environment of process `pid`. Empty if it is not readable. */
export function readEnvironment(pid: number): Record<string, string> {
  return hasProcfs()
    ? toEnvironment(readProc(`${pid}/environ`).split('\0'))
    : (readEnvironmentsWithPs(pid).get(pid) ?? {});
}

/** A caching `readEnvironment` for one pass over many processes. Runs `ps` once for all of them. */
export function createEnvironmentReader(): (pid: number) => Record<string, string> {
  if (!hasProcfs()) {
    let environments: Map<number, Record<string, string>> | undefined;
    return (pid) => {
      environments ??= readEnvironmentsWithPs();
      return environments.get(pid) ?? {};
    };
  }
  const cache = new Map<number, Record<string, string>>();
  return (pid) => cache.getOrInsertComputed(pid, readEnvironment);
}
