import type { Session, Turn } from './state.js';
import { wasTerminated } from './tasks.js';

/** The CLI stops remaining tasks on exit. Before that, subagents' tasks may have ended without starting a turn. */
export function endsWithTaskTermination(session: Session, turn: Turn): boolean {
  const lastEndedTask = turn.tasksEndedAfterText.findLast(
    (task) => wasTerminated(task) || task.end?.status === 'completed',
  );
  return lastEndedTask !== undefined && wasTerminated(lastEndedTask) && session.taskStoppedAt === undefined;
}

/** True if a saved log shows that a headless CLI exited after `turn`, which cancels its wake-ups. */
export function hasLoggedExit(session: Session, turn: Turn): boolean {
  if (session.phase !== 'saved' || session.hasExternalInput) return false;
  const hasNoRunningWork = [...session.liveTasks].every((task) => task.kind === 'wakeup' || task.endUnobservable);
  return turn.end?.closed === true || (hasNoRunningWork && endsWithTaskTermination(session, turn));
}
