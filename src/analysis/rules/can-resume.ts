import { endsWithTaskTermination, hasLoggedExit } from '../session/exit.js';
import type { Session, Task, Turn } from '../session/state.js';
import { DEBOUNCE_MS, getSilenceMs } from './session-rule.js';

/** True if another turn may follow `turn` without a new run, so its end is not the end of the session. */
export function canStillResume(session: Session, turn: Turn): boolean {
  if (session.phase === 'exited') return false;
  // For a supervised agent, wait for its exit. For a tailed file, silence is the only evidence.
  if (session.phase === 'live' && (session.ownsAgent || getSilenceMs(session) < 4 * DEBOUNCE_MS)) return true;
  // If tasks do not resume this agent, the user still can while a task is running.
  if (!session.agent.resumesOnTaskEnd) return session.hasExternalInput && session.liveTasks.size > 0;
  if (hasLoggedExit(session, turn)) return false;
  const canResumeAgent = (task: Task): boolean =>
    !task.endUnobservable || task.kind !== 'shell' || session.hasExternalInput;
  return (
    [...session.liveTasks].some(canResumeAgent) || (session.resumePending && !endsWithTaskTermination(session, turn))
  );
}
