import type { Finding } from '../../core/findings.js';
import type { OrphanSample } from '../../core/process-sample.js';
import { isOrphanLeftOnPurpose } from '../session/left-running.js';
import type { Session } from '../session/state.js';
import { getFinalTurnEnd } from '../session/turns.js';
import { DEBOUNCE_MS, getSilenceMs, type SessionRule, toIsoTime } from './session-rule.js';

export const orphanedProcessRule: SessionRule = {
  id: 'orphaned-process',
  check(session): Finding[] {
    const problems = (session.sample?.orphans ?? []).flatMap((orphan) => {
      const problem = describeProblem(session, orphan);
      return problem ? { orphan, problem } : [];
    });
    // Processes that one command left, or that hold one call, have one cause.
    const causes = Map.groupBy(problems, ({ orphan: { startedBy, blocksCall, pid }, problem }) =>
      [problem, startedBy?.line, startedBy?.command ?? (blocksCall || pid)].join(),
    );
    return Array.from(causes.values(), (group) =>
      createFinding(
        session,
        group.map(({ orphan }) => orphan),
        group[0]?.problem ?? '',
      ),
    );
  },
};

const MAX_LISTED_COUNT = 5;

function createFinding(session: Session, orphans: OrphanSample[], problem: string): Finding {
  const { pid, startedBy, commandLine, ports: ownPorts } = orphans[0] as OrphanSample;
  const others = orphans.slice(1);
  const streams = [...new Set(orphans.flatMap(({ heldStreams }) => heldStreams))];
  const portText = ownPorts.length > 0 ? `, listening on port ${ownPorts.join(', ')},` : '';
  const otherText = others.length > 0 ? ` (one of ${orphans.length} with the same cause)` : '';
  return {
    key: `orphaned-process:${pid}`,
    rule: 'orphaned-process',
    severity: 'warning',
    message: `Process ${pid}${portText} ${problem}${otherText}.`,
    evidence: [
      `It runs: ${commandLine}`,
      ...(streams.length > 0 ? [`It keeps the agent's ${streams.join(' and ')} open.`] : []),
      ...others.slice(0, MAX_LISTED_COUNT).map((other) => `Process ${other.pid} runs: ${other.commandLine}`),
    ],
    pid,
    ...(others.length > 0 && { pids: orphans.map((orphan) => orphan.pid) }),
    ports: [...new Set(orphans.flatMap(({ ports }) => ports))],
    command: startedBy?.command,
    line: startedBy?.line,
    at: toIsoTime(session.now),
    fix: 'Start the real executable, not a launcher such as npm, with its output in a file, and kill that pid when done. Pass `--keep PATTERN` for a daemon that should stay.',
  };
}

/** A process may outlive its command while the job continues, because the agent may be using it. */
function describeProblem(session: Session, orphan: OrphanSample): string | undefined {
  if (isOrphanLeftOnPurpose(session, orphan)) return undefined;
  if (session.phase === 'exited') return 'outlived the agent';
  if (orphan.stoppedTaskId !== undefined) return `kept working after task ${orphan.stoppedTaskId} was stopped`;
  if (orphan.remainingWork === 'progressing' || orphan.remainingWork === 'presumed') return undefined;
  if (orphan.blocksCall && orphan.idle) return 'outlived its command and keeps the tool call from returning';
  const isJobFinished =
    getFinalTurnEnd(session)?.passive === false && session.liveTasks.size === 0 && !session.resumePending;
  const isAgentIdle =
    isJobFinished &&
    !session.hasExternalInput &&
    !session.sample?.otherWork &&
    getSilenceMs(session) >= 2 * DEBOUNCE_MS;
  return isAgentIdle && orphan.idle && orphan.ports.length > 0 ? 'sits idle after the job has finished' : undefined;
}
