import { closeSync, constants, fstatSync, openSync, writeSync } from 'node:fs';
import { parseOutputTaskId } from '../agents/session-layout.js';
import type { Action } from '../core/actions.js';
import type { Finding } from '../core/findings.js';
import { listOpenFiles } from '../process/inspect.js';
import { type StopResult, stopProcesses } from '../process/stop.js';
import type { ProcessInfo } from '../process/table.js';
import { formatStopReason } from './agent-messages.js';

/** The task id, call id or orphan pid that `finding` is about. */
export const getSubjectId = ({ taskId, callId, pid }: Finding): string | number | undefined => taskId ?? callId ?? pid;

/** Stops the task, call or orphan of `finding`, after appending the reason to the task's output file if it has one. */
export async function stopSubject(
  finding: Finding,
  findProcesses: () => ProcessInfo[],
  graceMs: number,
): Promise<Action> {
  const at = new Date().toISOString();
  const { rule, taskId, callId, pid } = finding;
  if (pid === undefined) appendStopReason(findProcesses(), formatStopReason(finding));
  const result = await stopProcesses(findProcesses, graceMs);
  const description = taskId ? `task ${taskId}` : callId ? 'the command' : `process ${pid}`;
  const type = pid === undefined ? 'stop-task' : 'stop-processes';
  return {
    type,
    at,
    rule,
    taskId,
    callId,
    ...summarizeStop(result, `Stopped ${description}`, `Could not stop ${description}`),
  };
}

/** Uses `successText` only if no process survived. */
export function summarizeStop(
  { stopped, survivors }: StopResult,
  successText: string,
  failureText: string,
): Pick<Action, 'message' | 'stopped' | 'survivors'> {
  const getPids = (list: ProcessInfo[]): number[] => list.map(({ pid }) => pid);
  const countText = `${stopped.length} process${stopped.length === 1 ? '' : 'es'}`;
  return {
    message:
      survivors.length === 0
        ? `${successText} (${countText}).`
        : `${failureText}: pid ${getPids(survivors).join(', ')} survived.`,
    stopped: getPids(stopped),
    survivors: getPids(survivors),
  };
}

/** Writes only to a task output file that `members` have open, because a transcript can name any path. */
function appendStopReason(members: ProcessInfo[], reason: string): void {
  const outputs = members.flatMap(({ pid }) => listOpenFiles(pid).filter(({ fd }) => fd === 1 || fd === 2));
  const path = outputs.find(({ target }) => parseOutputTaskId(target))?.target;
  if (path === undefined) return;
  try {
    const fd = openSync(path, constants.O_WRONLY | constants.O_APPEND | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    try {
      if (fstatSync(fd).isFile()) writeSync(fd, reason);
    } finally {
      closeSync(fd);
    }
  } catch {
    // The stop proceeds without the reason.
  }
}
