import type { CommandFacts, ReadOnlyCommandFacts } from '../../core/command.js';
import type { TaskBound } from '../../core/report.js';
import { computeCommandFacts } from '../shell/command-facts.js';
import { mayHaveHazards } from '../shell/may-have-hazards.js';
import { computeReadOnlyFacts } from '../shell/read-only-command.js';
import type { Operation, Session, Task } from './state.js';

/** The members of a call or task that decide its bound. The Stop hook knows no others. */
export type CommandWork = Partial<
  Pick<Operation, 'command' | 'deadlineMs' | 'facts' | 'readOnlyFacts' | 'matchesPrefilter' | 'observedWait'>
>;

/** Parsed on first use, as most commands never need it. */
export function getCommandFacts(operation: CommandWork): CommandFacts | undefined {
  if (operation.command !== undefined) operation.facts ??= computeCommandFacts(operation.command);
  return operation.facts;
}

export function getReadOnlyFacts(operation: CommandWork): ReadOnlyCommandFacts | undefined {
  if (operation.command !== undefined) operation.readOnlyFacts ??= computeReadOnlyFacts(operation.command) ?? false;
  return operation.readOnlyFacts || undefined;
}

/** True if `operation` may be a wait or a server. This check avoids parsing most commands. */
export function matchesHazardPrefilter(operation: CommandWork): boolean {
  if (operation.command !== undefined) operation.matchesPrefilter ??= mayHaveHazards(operation.command);
  return operation.matchesPrefilter === true;
}

export const getPrefilteredFacts = (operation: CommandWork): CommandFacts | undefined =>
  operation.facts ?? (matchesHazardPrefilter(operation) ? getCommandFacts(operation) : undefined);

/** True if the command's syntax has no bound. An enclosing deadline may still terminate it. */
export function isOpenEnded(operation: CommandWork): boolean {
  const kind = getPrefilteredFacts(operation)?.lifetime.kind;
  return kind === 'unbounded' || kind === 'endless';
}

/** True if its processes or its syntax show that it has no bound. A follower that may end by itself has one. */
export function isIndefinite(operation: CommandWork): boolean {
  if (operation.observedWait) return true;
  const lifetime = getPrefilteredFacts(operation)?.lifetime;
  return lifetime?.kind === 'unbounded' || (lifetime?.kind === 'endless' && !lifetime.mayEnd);
}

/** A loop or a follower, as opposed to a server or to work. */
export function isWatcher(operation: CommandWork): boolean {
  const lifetime = getPrefilteredFacts(operation)?.lifetime;
  return lifetime?.kind === 'unbounded' || (lifetime?.kind === 'endless' && lifetime.role === 'follower');
}

/** Like `isWatcher`, and also for a wait that only its processes show. */
export const isWaiting = (operation: Operation): boolean =>
  operation.observedWait ? operation.observedWait.kind !== 'server' : isWatcher(operation);

export const isIdleServer = (session: Session, operation: Operation): boolean =>
  (session.sample?.operations.get(operation.id)?.idlePorts.length ?? 0) > 0;

/** The timeout that the model declared to the tool or in the command; the shorter if both exist. */
export function getDeclaredTimeoutMs(operation: Operation): number | undefined {
  const lifetime = getCommandFacts(operation)?.lifetime;
  // The sleep in `sleep 5 && make` does not bound the command.
  const commandTimeoutMs = lifetime?.kind === 'deadline' ? lifetime.ms : undefined;
  return commandTimeoutMs === undefined
    ? operation.deadlineMs
    : Math.min(commandTimeoutMs, operation.deadlineMs ?? commandTimeoutMs);
}

export function getTaskBound(operation: CommandWork): TaskBound {
  if (operation.deadlineMs !== undefined || getCommandFacts(operation)?.lifetime.kind === 'deadline') return 'deadline';
  return operation.observedWait || isOpenEnded(operation) ? 'none' : 'work';
}

/** True for a build, a test run or a subagent; false for a task that only waits or reads. */
export const isWorkTask = (task: Task): boolean =>
  task.kind !== 'wakeup' && getTaskBound(task) === 'work' && getReadOnlyFacts(task) === undefined;

/** The id of the originating call, which stays the same when a call moves to the background. */
export const getOriginId = (operation: Operation): string =>
  operation.form === 'task' ? (operation.callId ?? operation.id) : operation.id;

export const describeOperation = (operation: Operation): string =>
  operation.form === 'task' ? `task ${operation.id}` : `the ${operation.event.tool} call`;
