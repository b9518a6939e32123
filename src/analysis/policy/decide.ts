import type { Mode } from '../../core/actions.js';
import type { Finding } from '../../core/findings.js';
import { getFindingVerdict } from '../finding-kinds.js';

export const EXIT_STUCK = 75;
export const EXIT_LIMIT_REACHED = 124;
export const EXIT_INTERNAL_ERROR = 125;

export interface PolicyContext {
  mode: Mode;
  /** Repairs that `--max-restarts` still allows. */
  remainingRepairCount: number;
  /** A transcript exists and belongs to one agent. Without that, the cause of a stall is unknown. */
  hasUsableTranscript: boolean;
  /** True if the session can be resumed and its last error is not a quota or authentication error. */
  canResume(): boolean;
  /** Whether the processes of a finding's task, call or orphan are known. */
  canStop(finding: Finding): boolean;
  /** The command is the agent itself and not a script around it, so ending it skips no later step. */
  isAgentCommand: boolean;
  /** The final message says that a task was left running on purpose, and the agent has printed its whole output. */
  hasIntendedTask: boolean;
}

export type Decision =
  | { type: 'wait' }
  /** Stop the processes of `findings` and let the agent continue. */
  | { type: 'stop'; findings: Finding[] }
  /** Terminate the agent, then resume it, fail the run, or report success. */
  | { type: 'end'; findings: Finding[]; next: 'resume' | 'fail' | 'succeed' };

const isStuckFinding = (finding: Finding): boolean =>
  finding.rule === 'stalled' || getFindingVerdict(finding) === 'stuck';

/** Chooses the least disruptive action that `context.mode` allows for a running agent's findings. */
export function decideAction(allFindings: readonly Finding[], context: PolicyContext): Decision {
  const { mode, remainingRepairCount, canStop } = context;
  if (mode === 'report') return { type: 'wait' };
  // `orphaned-process` needs only the process table.
  const findings = context.hasUsableTranscript
    ? allFindings
    : allFindings.filter(({ rule }) => rule === 'orphaned-process');
  const stuckFindings = findings.filter(isStuckFinding);
  if (stuckFindings.length > 0) {
    const onlyFailsToExit = stuckFindings.every(({ rule, severity }) => rule === 'stalled' && severity === 'warning');
    if (onlyFailsToExit && context.isAgentCommand) return { type: 'end', findings: stuckFindings, next: 'succeed' };
    if (mode !== 'abort' && remainingRepairCount > 0 && stuckFindings.every(canStop))
      return { type: 'stop', findings: stuckFindings };
    return { type: 'end', findings: stuckFindings, next: mayResume(context) ? 'resume' : 'fail' };
  }
  const orphanedTasks = findings.filter(({ rule }) => rule === 'orphaned-task');
  // The agent stays alive for as long as its task does, so sparing the task means ending the agent.
  const mustSpare = context.hasIntendedTask && context.isAgentCommand;
  // Stopping a task resumes the agent, which may restart the task.
  if (orphanedTasks.length > 0 && (mustSpare || remainingRepairCount <= 0 || !orphanedTasks.every(canStop)))
    return { type: 'end', findings: orphanedTasks, next: 'succeed' };
  const leftovers = [
    ...orphanedTasks,
    ...findings.filter((finding) => finding.rule === 'orphaned-process' && canStop(finding)),
  ];
  return leftovers.length > 0 ? { type: 'stop', findings: leftovers } : { type: 'wait' };
}

/** Chooses the action after the agent has exited by itself. */
export function decideExitAction(findings: readonly Finding[], context: PolicyContext): Decision {
  const abandoned = findings.filter(({ rule }) => rule === 'abandoned-wait');
  if (context.mode === 'report' || abandoned.length === 0) return { type: 'wait' };
  return { type: 'end', findings: abandoned, next: mayResume(context) ? 'resume' : 'fail' };
}

const mayResume = ({ mode, remainingRepairCount, canResume }: PolicyContext): boolean =>
  mode === 'restart' && remainingRepairCount > 0 && canResume();

/** `restartNumber` is 1-based. */
export const getBackoffMs = (restartNumber: number): number => Math.min(1000 * 2 ** (restartNumber - 1), 60_000);

/** For `report` mode: what the other modes would do about the finding. */
export function describeOtherModes(finding: Finding): string | undefined {
  const { rule, taskId, callId } = finding;
  if (rule === 'needs-input') return '--on-stuck kill, restart or abort would exit 75.';
  if (rule === 'abandoned-wait') return '--on-stuck restart would resume the agent; kill or abort would exit 75.';
  if (rule === 'orphaned-task' || rule === 'orphaned-process')
    return '--on-stuck kill would stop it and keep the exit status.';
  if (!isStuckFinding(finding)) return undefined;
  return (taskId ?? callId) === undefined
    ? '--on-stuck restart would resume the agent; kill or abort would end the run with 75.'
    : '--on-stuck kill would stop it and let the agent continue; abort would end the run with 75.';
}
