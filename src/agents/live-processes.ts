import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import type { LiveAgent } from './agent.js';

/** Returns `undefined` if `read` throws: an agent's files and processes appear and disappear while it starts. */
export function tryRead<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

export const readProcessList = (pid: number, name: 'cmdline' | 'environ'): string[] =>
  tryRead(() => readFileSync(`/proc/${pid}/${name}`, 'utf8'))
    ?.split('\0')
    .filter(Boolean) ?? [];

/** The processes whose working directory is readable, or `undefined` where there is no /proc. */
export const listProcessDirectories = (): { pid: number; cwd: string }[] | undefined =>
  tryRead(() => readdirSync('/proc'))?.flatMap((name) => {
    const cwd = /^\d+$/.test(name) ? tryRead(() => readlinkSync(`/proc/${name}/cwd`)) : undefined;
    return cwd === undefined ? [] : { pid: Number(name), cwd };
  });

/** Returns the project directory of a process of one agent, and `undefined` for any other process. */
export type ProjectResolver = (argv: readonly string[], cwd: string) => string | undefined;

/** Runs that have had a concurrent process of the same agent in their project, which may have exited since. */
const contendedRuns = new WeakSet<LiveAgent>();

/** True if `live` runs the agent in `project` and no other process does, so that a new session there must be its own. */
export function isSoleAgent(live: LiveAgent, project: string, resolveProject: ProjectResolver): boolean {
  const instances = listProcessDirectories()?.filter(
    ({ pid, cwd }) => resolveProject(readProcessList(pid, 'cmdline'), cwd) === project,
  );
  if (!instances) return false;
  if (instances.some(({ pid }) => !live.pids.includes(pid))) contendedRuns.add(live);
  return !contendedRuns.has(live) && (instances.length > 0 || resolveProject(live.argv, live.cwd) === project);
}
