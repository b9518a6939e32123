import type { ProcessIdentity, ProcessInfo } from './process-info.js';
import { hasProcfs, listProc, readProc } from './procfs.js';
import { listProcessesWithPs } from './ps.js';

export type { ProcessIdentity, ProcessInfo };

/** `undefined` once the process has exited, even if it is still a zombie. */
export function readProcess(pid: number): ProcessInfo | undefined {
  if (!Number.isInteger(pid) || pid <= 0) return undefined;
  return hasProcfs() ? readProcessFromProcfs(pid) : listProcessesWithPs(pid)[0];
}

/** Every live process of every user. */
export function listAllProcesses(): ProcessInfo[] {
  return hasProcfs() ? listProc('').flatMap((pid) => readProcessFromProcfs(pid) ?? []) : listProcessesWithPs();
}

export const isAlive = ({ pid, startTime }: ProcessIdentity): boolean => readProcess(pid)?.startTime === startTime;

/** `isAlive` for many, without starting `ps` for each. */
export function filterAlive<T extends ProcessIdentity>(processes: T[]): T[] {
  if (hasProcfs() || processes.length < 2) return processes.filter(isAlive);
  const alive = new Set(listAllProcesses().map(getIdentityKey));
  return processes.filter((entry) => alive.has(getIdentityKey(entry)));
}

/** Oldest first. */
export const compareByStartTime = (a: ProcessIdentity, b: ProcessIdentity): number =>
  a.startTime - b.startTime || a.pid - b.pid;

export const getIdentityKey = ({ pid, startTime }: ProcessIdentity): string => `${pid}:${startTime}`;

export const getCommandLine = ({ argv, name }: ProcessInfo): string => argv.join(' ') || name;

/** The entries of `table` whose parent is not in `table`. */
export function getRootProcesses(table: ProcessInfo[]): ProcessInfo[] {
  const pids = new Set(table.map(({ pid }) => pid));
  return table.filter(({ ppid }) => !pids.has(ppid));
}

/** The roots and whatever descends from them within `table`, each once. */
export function withDescendants(roots: ProcessInfo[], table: ProcessInfo[]): ProcessInfo[] {
  const children = new Map<number, ProcessInfo[]>(table.map(({ ppid }) => [ppid, []]));
  for (const entry of table) children.get(entry.ppid)?.push(entry);
  const found = new Map(roots.map((root) => [root.pid, root]));
  for (const { pid } of found.values()) for (const child of children.get(pid) ?? []) found.set(child.pid, child);
  return [...found.values()];
}

// USER_HZ is 100 on every architecture that Node runs on.
const MS_PER_TICK = 10;

/** A process that has exited and is not reaped yet. */
export interface Zombie extends ProcessIdentity, Pick<ProcessInfo, 'ppid' | 'name' | 'startedAt'> {
  /** As `waitpid` reports it. Reads as 0 for another user's process. */
  waitStatus: number;
}

export function readZombie(pid: number): Zombie | undefined {
  const stat = readStat(pid);
  return stat?.hasExited ? { ...stat.summary, waitStatus: stat.getField(52) } : undefined;
}

function readStat(pid: number) {
  const stat = readProc(`${pid}/stat`);
  if (!stat) return undefined;
  // The name may hold spaces and brackets. Fields are numbered as in proc(5).
  const nameEnd = stat.lastIndexOf(')');
  const fields = stat.slice(nameEnd + 2).split(' ');
  const getField = (fieldNumber: number): number => Number(fields[fieldNumber - 3]);
  const state = fields[0] as string;
  // A process whose first thread has exited shows as a zombie while its other threads run.
  const hasExited = state === 'X' || (state === 'Z' && getField(20) <= 1);
  const { bootedAt, bootOffset } = getSystemInfo();
  const summary = {
    pid,
    ppid: getField(4),
    startTime: bootOffset + getField(22),
    startedAt: bootedAt + getField(22) * MS_PER_TICK,
    name: stat.slice(stat.indexOf('(') + 1, nameEnd),
  };
  return { summary, state, hasExited, getField };
}

function readProcessFromProcfs(pid: number): ProcessInfo | undefined {
  const stat = readStat(pid);
  if (!stat || stat.hasExited) return undefined;
  const { summary, state, getField } = stat;
  const words = readProc(`${pid}/cmdline`).split('\0');
  return {
    ...summary,
    pgid: getField(5),
    sid: getField(6),
    argv: words.slice(0, words.findLastIndex(Boolean) + 1),
    state,
    cpuMs: (getField(14) + getField(15) + getField(16) + getField(17)) * MS_PER_TICK,
    rssBytes: getField(24) * getSystemInfo().pageBytes,
    hasTerminal: getField(7) !== 0,
  };
}

interface SystemInfo {
  bootedAt: number;
  /** Added to start times, which count from boot, so that those of different boots differ. */
  bootOffset: number;
  pageBytes: number;
}

let cachedSystemInfo: SystemInfo | undefined;

function getSystemInfo(): SystemInfo {
  cachedSystemInfo ??= {
    bootedAt: Math.round(Date.now() - Number.parseFloat(readProc('uptime')) * 1000),
    bootOffset: (Number.parseInt(readProc('sys/kernel/random/boot_id').slice(0, 4), 16) || 0) * 2 ** 36,
    pageBytes: measurePageBytes(),
  };
  return cachedSystemInfo;
}

/** Derived from this process's size, which the kernel reports both in pages and in bytes. */
function measurePageBytes(): number {
  const fields = readProc('self/stat').split(') ').at(-1)?.split(' ') ?? [];
  return 2 ** Math.round(Math.log2(Number(fields[20]) / Number.parseInt(readProc('self/statm'), 10))) || 4096;
}
