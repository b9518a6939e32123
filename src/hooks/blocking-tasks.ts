import { checkCommand } from '../analysis/rules/check-command.js';
import { canAnyTaskEnd } from '../analysis/rules/wait-outlook.js';
import { type CommandWork, getCommandFacts, getTaskBound } from '../analysis/session/operations.js';
import type { Session } from '../analysis/session/state.js';
import type { AgentShell } from '../core/agent-shell.js';

/** A task that blocks the agent. If `command` is undefined, the task terminates by itself. */
export type BlockingTask = CommandWork & { id: string };

/** Such a task settles it, and the transcript need not be read. A command that the agent cut short may not parse. */
export const isTriviallyBounded = (blockingTask: BlockingTask): boolean =>
  getTaskBound(blockingTask) !== 'none' && getCommandFacts(blockingTask)?.lifetime.kind !== 'unknown';

export const mayNeverEnd = (blockingTasks: BlockingTask[], session: Session | undefined, shell: AgentShell): boolean =>
  !canAnyTaskEnd(blockingTasks, session?.pastCommands.map(({ command = '' }) => command) ?? [], shell);

/** Returns the first hazardous command in `blockingTasks`, rewritten with a deadline. */
export const getBoundedReplacement = (blockingTasks: BlockingTask[]): string | undefined =>
  blockingTasks.flatMap(({ command = '' }) => checkCommand(command, { background: true }))[0]?.replacement;
