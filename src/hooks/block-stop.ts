import type { HookAdapter, StopEvent } from '../agents/hook-adapter.js';
import type { Session } from '../analysis/session/state.js';
import type { BlockingTask } from './blocking-tasks.js';
import type { HookContext } from './deny-command.js';
import { isPassiveMessage } from './message-bundle.js';

const FALLBACK_INSTRUCTION =
  'If your job does not depend on it, or you cannot finish, say so plainly and end your turn.';

/** Returns the block message if ending the turn now would leave the agent stuck or its work abandoned. */
export async function getBlockReason(
  stop: StopEvent,
  { resumesOnTaskEnd, hookAdapter }: { resumesOnTaskEnd: boolean; hookAdapter: HookAdapter },
  { disable, env }: HookContext,
  passiveMessage: string | undefined,
): Promise<string | undefined> {
  let session = stop.message === undefined ? await loadSession(stop) : undefined;
  const message = stop.message ?? session?.turns.at(-1)?.text;
  if (message === undefined || (message !== passiveMessage && !(await isPassiveMessage(message)))) return undefined;
  const formatAbandonedReason = (cause: string): string | undefined =>
    disable.includes('abandoned-wait')
      ? undefined
      : `stuckwatch (abandoned-wait): you said that you are waiting, but ${cause}. Check on it now, and finish the ` +
        `wait inside this turn, in the foreground and with a deadline. ${FALLBACK_INSTRUCTION}`;
  if (!resumesOnTaskEnd)
    return formatAbandonedReason('nothing will wake you once this turn ends, and a running command may be killed');
  // Loads the shell parser and its tables only if there is a task to analyse.
  if (stop.tasks?.length && stop.tasks.some((await import('./blocking-tasks.js')).isTriviallyBounded)) return undefined;

  session ??= await loadSession(stop);
  const blockingTasks = getBlockingTasks(stop, session);
  // A task that has just ended is no longer listed, and is about to resume the agent.
  if (!blockingTasks || session?.resumePending) return undefined;
  if (blockingTasks.length === 0) return formatAbandonedReason('no background task is alive that could wake you');
  const { mayNeverEnd, getBoundedReplacement } = await import('./blocking-tasks.js');
  const shell = hookAdapter.describeShell?.('', env) ?? { variables: env };
  if (!mayNeverEnd(blockingTasks, session, shell) || disable.includes('stuck-watch')) return undefined;
  const replacement = getBoundedReplacement(blockingTasks);
  return formatStuckReason(
    blockingTasks,
    replacement && (await import('../output/masking/secrets.js')).maskSecrets(replacement),
  );
}

const loadSession = async (stop: StopEvent): Promise<Session | undefined> =>
  stop.transcriptPath ? (await import('./session-at-stop.js')).readSessionAtStop(stop) : undefined;

/**
 * `stop.tasks` is current; `session` adds deadlines and untruncated commands. Returns `undefined` if the tasks are
 * unknown.
 */
function getBlockingTasks(stop: StopEvent, session: Session | undefined): BlockingTask[] | undefined {
  // An open call means that the transcript is incomplete: the call may have become a task.
  const tasks: BlockingTask[] | undefined =
    stop.tasks ?? (session?.calls.size === 0 ? [...session.liveTasks] : undefined);
  return tasks?.map(({ id, command }) => {
    const task = session?.tasks.get(id);
    const deadlineMs = task?.deadlineMs ?? (stop.enforcesBackgroundTimeout ? task?.backgroundTimeoutMs : undefined);
    return { id, command: task?.command ?? command, deadlineMs };
  });
}

function formatStuckReason(blockingTasks: BlockingTask[], replacement: string | undefined): string {
  const ids = blockingTasks.map(({ id }) => id).join(', ');
  return [
    `stuckwatch (stuck-watch): you said that you are waiting, but only the end of a task wakes you, and these may never end: ${ids}.`,
    `Stop what you no longer need, then check for what you wait for, with a deadline. ${FALLBACK_INSTRUCTION}`,
    ...(replacement ? ['The same wait with a deadline:', '```sh', replacement, '```'] : []),
  ].join('\n');
}
