// Determines what a wait loop's probe of a file or of the process table can have observed.

import { statSync } from 'node:fs';
import { dirname } from 'node:path';
import { findAgent } from '../../agents/index.js';
import type { Session } from '../../analysis/session/state.js';
import type { WaitTarget } from '../../core/command.js';
import { getCommandLine, isAlive, type ProcessInfo } from '../../process/table.js';
import { getInlineScript, getProgramName } from './process-kinds.js';

/** Maximum time between the start of a simple loop's test and the start of its sleep. */
const MAX_PROBE_DURATION_MS = 2000;
/** Maximum error of a process start time or a file timestamp. */
export const TIMESTAMP_TOLERANCE_MS = 50;

/**
 * True if the wait has just started, matches its own pattern, and no other matching process of the run has exited since
 * the previous sample.
 */
export function isSelfMatchingFromStart(
  targets: WaitTarget[],
  { previousTable, session }: { previousTable: readonly ProcessInfo[]; session: Session },
  members: ProcessInfo[],
  now: number,
): boolean {
  const [target] = targets;
  const pattern =
    targets.length === 1 && target?.kind === 'pattern' && compileSafePattern(target.source, target.ignoreCase);
  if (!pattern || now - getEarliestStartTime(members) > MAX_PROBE_DURATION_MS) return false;
  const hadTarget = previousTable.some(
    (entry) => matchesPattern(pattern, entry) && !isProcessSearch(entry) && !isAlive(entry),
  );
  return !hadTarget && matchesItself(pattern, members, session);
}

export const matchesPattern = (pattern: RegExp, entry: ProcessInfo): boolean =>
  pattern.test(getCommandLine(entry).slice(0, 4096));

/** Whether a search for `pattern` is certain to find a shell among `members`. */
export const matchesItself = (pattern: RegExp, members: ProcessInfo[], session: Session): boolean =>
  members.some(
    (entry) =>
      getInlineScript(entry) !== undefined && matchesPattern(pattern, entry) && !mayBeHiddenFromPgrep(entry, session),
  );

const mayBeHiddenFromPgrep = (entry: ProcessInfo, { agent, version }: Session): boolean =>
  findAgent(agent)?.processAdapter.mayHideShellFromPgrep?.(getCommandLine(entry), version) === true;

/** True if all `paths` last changed before the test that preceded the loop's current sleep. */
export function wereModifiedBeforeTest(paths: string[], members: ProcessInfo[], sleep: ProcessInfo): boolean {
  const testedAt = Math.max(getEarliestStartTime(members), sleep.startedAt - MAX_PROBE_DURATION_MS);
  return paths.every((path) => getChangeTime(path) + TIMESTAMP_TOLERANCE_MS < testedAt);
}

export const getEarliestStartTime = (entries: ProcessInfo[]): number =>
  Math.min(...entries.map(({ startedAt }) => startedAt));

/** For a missing file, uses the parent directory, whose ctime records a removal. */
export function getChangeTime(path: string): number {
  try {
    return (statSync(path, { throwIfNoEntry: false }) ?? statSync(dirname(path))).ctimeMs;
  } catch {
    return Infinity;
  }
}

export const isProcessSearch = (entry: ProcessInfo): boolean =>
  /^(?:p|e|u)?grep$|^ps$/.test(getProgramName(entry)) ||
  /\b(?:while|until)\b.*\bp?grep\b/s.test(getInlineScript(entry)?.slice(0, 4096) ?? '');

export function getFileState(path: string): string {
  try {
    const { size, mtimeMs } = statSync(path);
    return `${size}@${mtimeMs}`;
  } catch {
    return 'none';
  }
}

/**
 * `source` is model output. Returns `undefined` if JavaScript would interpret it differently or could backtrack
 * excessively.
 */
export function compileSafePattern(source: string, ignoreCase: boolean): RegExp | undefined {
  if (source.length > 200 || /\)[*+{]|\[\[:|\\[<>]/.test(source) || source.split(/[*+]/).length > 4) return undefined;
  try {
    return new RegExp(source, ignoreCase ? 'i' : '');
  } catch {
    return undefined;
  }
}
