import { basename } from 'node:path';
import { parseOutputTaskId } from '../../../agents/session-layout.js';
import { describeOperation, getCommandFacts, getOriginId, isWaiting } from '../../../analysis/session/operations.js';
import type { Operation, Task } from '../../../analysis/session/state.js';
import { listOpenFiles } from '../../../process/inspect.js';
import type { ProcessGroup } from '../attribution.js';
import { isAtWork, isIdleDaemon, mayWrite } from '../group-activity.js';
import { getRealPath, proveProducerFailed } from './failed-producer.js';
import { ALIVE, type Target, type TargetState, UNKNOWN, type WaitContext } from './proof.js';

export function checkFile({ path }: Target<'file'>, context: WaitContext): TargetState {
  const fileName = basename(path);
  const owner = findOutputOwner(path, context);
  const holders = context.otherGroups.filter((group) =>
    getOpenOutputs(group).some((output) => basename(output) === fileName),
  );
  recordWriters(path, holders, context);
  // By base name, as a wrong match only spares a wait.
  const mayWriteFile = (group: ProcessGroup): boolean =>
    holders.includes(group) || namesFile(group.operation, fileName);
  const active = context.otherGroups.filter((group) => !isIdleDaemon(context, group));
  if (active.some(mayWriteFile)) return ALIVE;
  // Only the CLI and the task's own processes write a task's output file, so other work does not matter.
  if (owner?.end && holders.length === 0) {
    const proof = `it reads the output file of ${describeOperation(owner)}, which has ended`;
    return { state: 'final', proof, finalAt: owner.end.at };
  }
  if (owner && !owner.end && owner !== context.waiter && !isWaiting(owner)) return ALIVE;
  if (hasWorkInProgress(context)) return ALIVE;
  if (context.otherGroups.some(mayWrite) || context.getUnattributedWork().length > 0 || hasOtherSubagent(context))
    return UNKNOWN;
  return proveProducerFailed(path, context) ?? UNKNOWN;
}

/** Whether anything in the run may be heading for an end, whenever it started. */
export const hasWorkInProgress = (context: WaitContext): boolean =>
  context.otherGroups.some((group) => isAtWork(context, group)) || context.hasJobs();

/** A subagent runs no process while it thinks, and may still write any file. The waiter's own subagent cannot. */
function hasOtherSubagent({ session, waiter }: WaitContext): boolean {
  const ownSubagent = waiter.form === 'call' ? waiter.event.subagent : undefined;
  return session.liveTasks.values().some((task) => task.kind === 'agent' && getOriginId(task) !== ownSubagent);
}

const findOutputOwner = (path: string, { session }: WaitContext): Task | undefined =>
  session.tasks.values().find((task) => path === task.outputFile || parseOutputTaskId(path) === task.id);

const getOpenOutputs = ({ members }: ProcessGroup): string[] =>
  members.flatMap(({ pid }) => listOpenFiles(pid).flatMap(({ target, writable }) => (writable ? target : [])));

function recordWriters(path: string, holders: ProcessGroup[], { locator, seenWriters }: WaitContext): void {
  const absolutePath = locator.resolvePath(path);
  for (const group of holders) {
    if (group.operation && absolutePath && getOpenOutputs(group).includes(getRealPath(absolutePath)))
      seenWriters.getOrInsert(absolutePath, new Set()).add(getOriginId(group.operation));
  }
}

function namesFile(operation: Operation | undefined, fileName: string): boolean {
  if (!operation) return false;
  const writes = getCommandFacts(operation)?.writes ?? [];
  return (
    writes.some((path) => basename(path) === fileName) ||
    (!isWaiting(operation) && !!operation.command?.includes(fileName))
  );
}
