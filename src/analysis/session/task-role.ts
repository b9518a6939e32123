import { findLeftRunningStatements } from '../messages/left-running.js';
import { parseCommand } from '../shell/parse-command.js';
import { findEndlessProgram, isPossibleServer } from '../shell/programs/endless.js';
import { getCommandFacts, isOpenEnded } from './operations.js';
import type { LoggedCall, Session, Task } from './state.js';
import { getLastTurn } from './turns.js';
import { getCallsAfter } from './work-log.js';

/**
 * What a task is for. Terminating `work` loses a result, and terminating a `server` does not. For a `watcher`, which
 * only reads or sleeps, and for an `ambiguous` program, only the final message shows whether it was still needed.
 */
type TaskRole = 'work' | 'server' | 'watcher' | 'ambiguous';

const LOCAL_ADDRESS = /\blocalhost\b|\b127\.0\.0\.1\b|\b0\.0\.0\.0\b|\[::1\]/;

export function getTaskRole(session: Session, task: Task): TaskRole {
  if (task.kind === 'agent' || task.kind === 'other') return 'work';
  if (task.kind !== 'shell' || task.observedWait) return 'watcher';
  const role = getCommandRole(task);
  return role !== 'watcher' && isUsedAsServer(session, task) ? 'server' : role;
}

/** Ignores a `timeout` around the command, which does not change what it is for. */
export function getCommandRole(operation: Task | LoggedCall): TaskRole {
  const parsed = parseCommand(operation.command ?? '');
  const facts = getCommandFacts(operation);
  if (parsed.kind === 'unknown' || !facts) return 'ambiguous';
  const calls = parsed.steps.filter((step) => step.kind === 'call');
  if (calls.some((call) => findEndlessProgram(call)?.role === 'server')) return 'server';
  if (isOpenEnded(operation) || facts.workers.length + facts.writes.length === 0) return 'watcher';
  return calls.some((call) => isPossibleServer(call) || findEndlessProgram(call)) ? 'ambiguous' : 'work';
}

/** For a program that its name does not identify: it listened, was connected to, or was described as a service. */
function isUsedAsServer(session: Session, task: Task): boolean {
  return (
    task.hasListened === true ||
    getCallsAfter(session, (entry) => entry.type === 'call' && entry.id === task.callId).some(
      ({ command = '', tool }) => LOCAL_ADDRESS.test(command) || tool.includes('browser'),
    ) ||
    findLeftRunningStatements(getLastTurn(session)?.text ?? '').some(({ mentionsService }) => mentionsService)
  );
}
