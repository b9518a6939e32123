import type { OrphanSample } from '../../core/process-sample.js';
import { findLeftRunningStatements, type LeftRunningStatement } from '../messages/left-running.js';
import { computeCommandFacts } from '../shell/command-facts.js';
import type { Session, Task, TurnEnd } from './state.js';
import { getFinalTurnEnd } from './turns.js';

/** Words of command lines that are too common to identify a process. */
const GENERIC_WORDS = new Set(
  'the and for run running node bash npm npx python python3 usr bin local tmp dev null nohup log sleep done while start'.split(
    ' ',
  ),
);
const statementCache = new WeakMap<TurnEnd, LeftRunningStatement[]>();

const splitWords = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}]{3,}/gu) ?? [];

/** `isDetachedJob`: the model itself put the process in the background, so it may call it by its purpose. */
function isMentioned(
  session: Session,
  command: string,
  pids: number[],
  ports: number[],
  isDetachedJob = false,
): boolean {
  const ending = getFinalTurnEnd(session);
  if (!ending || ending.passive) return false;
  const statements = statementCache.getOrInsertComputed(ending.end, () =>
    findLeftRunningStatements(ending.turn.text ?? ''),
  );
  if (statements.length === 0) return false;
  const names = splitWords(command.replace(/\S*\//g, '')).filter((word) => !GENERIC_WORDS.has(word));
  const identifiers = new Set([...names, ...[...pids, ...ports].map(String)]);
  const { lifetime } = computeCommandFacts(command);
  const isServer = ports.length > 0 || (lifetime.kind === 'endless' && lifetime.role === 'server');
  const isFiniteJob = isDetachedJob && !isServer && lifetime.kind !== 'endless' && lifetime.kind !== 'unbounded';
  return statements.some(
    ({ text, mentionsService, mentionsBackground }) =>
      (mentionsService ? isServer : mentionsBackground && isFiniteJob) ||
      splitWords(text).some((word) => identifiers.has(word)),
  );
}

/** Whether the final message says that `orphan` was left running on purpose. */
export const isOrphanLeftOnPurpose = (
  session: Session,
  { commandLine, pids, ports, remainingWork }: OrphanSample,
): boolean => isMentioned(session, commandLine, pids, ports, remainingWork !== 'none');

/** Whether the final message says that `task` was left running on purpose. */
export function isTaskLeftOnPurpose(session: Session, { id, command }: Task): boolean {
  const sample = session.sample?.operations.get(id);
  return command !== undefined && sample !== undefined && isMentioned(session, command, sample.pids, sample.idlePorts);
}
