import { closeSync } from 'node:fs';
import { constants } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { loadSyscalls } from './syscalls.js';
import {
  compareByStartTime,
  filterAlive,
  getIdentityKey,
  isAlive,
  type ProcessIdentity,
  type ProcessInfo,
} from './table.js';

export interface StopResult {
  /** Signalled, and confirmed to have exited. */
  stopped: ProcessInfo[];
  /** Still running: the signal was not permitted (it changed user), or it is blocked in the kernel. */
  survivors: ProcessInfo[];
}

export type ProcessPredicate = (entry: ProcessInfo) => boolean;

const KILL_TIMEOUT_MS = 5000;
const MAX_POLL_INTERVAL_MS = 100;

/**
 * Terminates the processes from `findProcesses`: SIGTERM and SIGCONT once, SIGKILL after `graceMs`. `findProcesses` is
 * called until it returns nothing, so it must return only owned processes. A process that was returned once is tracked
 * until it exits. One that matches `skipsTerm` gets SIGKILL immediately.
 */
export async function stopProcesses(
  findProcesses: () => ProcessInfo[],
  graceMs: number,
  skipsTerm?: ProcessPredicate,
): Promise<StopResult> {
  const killAt = performance.now() + graceMs;
  const signalled = new Map<string, ProcessInfo>();
  const forbidden = new Set<string>();
  const seenKeys = new Set<string>();
  let alive: ProcessInfo[] = [];
  let deadline = Number.POSITIVE_INFINITY;
  let wasEmpty = false;

  const sendSignal = (target: ProcessInfo, signal: NodeJS.Signals): void => {
    const outcome = signalProcess(target, signal);
    if (outcome === 'sent') signalled.set(getIdentityKey(target), target);
    if (outcome === 'forbidden') forbidden.add(getIdentityKey(target));
  };

  for (let iteration = 0; performance.now() < deadline; iteration++) {
    const found = findProcesses();
    const hasNewProcess = found.some((entry) => !seenKeys.has(getIdentityKey(entry)));
    for (const entry of found) seenKeys.add(getIdentityKey(entry));
    alive = mergeLiveProcesses(found, alive);
    const targets = alive.filter((target) => !forbidden.has(getIdentityKey(target)));
    // A scan can miss a child that is forked as its parent exits, so two consecutive empty scans are required.
    const isEmpty = targets.length === 0 && !hasNewProcess;
    if (isEmpty && wasEmpty) break;
    wasEmpty = isEmpty;

    if (iteration > 0 && performance.now() >= killAt) {
      deadline = Math.min(deadline, performance.now() + KILL_TIMEOUT_MS);
      for (const target of targets) sendSignal(target, 'SIGKILL');
    } else {
      const pids = new Set(targets.map(({ pid }) => pid));
      for (const target of targets) {
        // Children started after SIGTERM are cleanup commands, which may run during `graceMs`.
        if (signalled.has(getIdentityKey(target)) || (iteration > 0 && pids.has(target.ppid))) continue;
        sendSignal(target, skipsTerm?.(target) ? 'SIGKILL' : 'SIGTERM');
        signalProcess(target, 'SIGCONT');
      }
    }
    const msUntilKill = killAt - performance.now();
    await sleep(wasEmpty ? 1 : Math.min(2 ** iteration, MAX_POLL_INTERVAL_MS, msUntilKill > 0 ? msUntilKill : 10));
  }

  const survivors = filterAlive(alive);
  for (const survivor of survivors) signalled.delete(getIdentityKey(survivor));
  return { stopped: [...signalled.values()], survivors };
}

/** Signals `target` if its pid has not been reused. Never signals a group, pid 1 or this process. */
export function signalProcess(target: ProcessIdentity, signal: NodeJS.Signals): 'sent' | 'gone' | 'forbidden' {
  if (target.pid <= 1 || target.pid === process.pid) return 'forbidden';
  // A pidfd opened before the check cannot refer to another process after it.
  const pidfd = loadSyscalls()?.pidfdOpen(target.pid) ?? -1;
  try {
    if (!isAlive(target)) return 'gone';
    if (pidfd >= 0 && loadSyscalls()?.pidfdSignal(pidfd, constants.signals[signal]) === 0) return 'sent';
    if (pidfd >= 0 && !isAlive(target)) return 'gone';
    process.kill(target.pid, signal);
    return 'sent';
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH' ? 'gone' : 'forbidden';
  } finally {
    if (pidfd >= 0) closeSync(pidfd);
  }
}

/** Oldest first, so that a parent is stopped before it can react to the end of its child. */
function mergeLiveProcesses(found: ProcessInfo[], previous: ProcessInfo[]): ProcessInfo[] {
  const known = new Map([...previous, ...found].map((entry) => [getIdentityKey(entry), entry]));
  return filterAlive([...known.values()]).sort(compareByStartTime);
}
