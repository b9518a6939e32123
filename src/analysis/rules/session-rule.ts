import type { Finding, RuleId } from '../../core/findings.js';
import type { Limits } from '../../core/limits.js';
import type { Operation, Session, TranscriptPosition } from '../session/state.js';

/** Returns the findings that hold for the current state of a session. Has no side effects. */
export interface SessionRule {
  id: RuleId;
  check(session: Session, limits: Limits): Finding[];
}

/** How long a live session's state must persist before it is reported, since another event may be pending. */
export const DEBOUNCE_MS = 1500;

export const toIsoTime = (epochMs: number | undefined): string | undefined =>
  epochMs === undefined ? undefined : new Date(epochMs).toISOString();

export const getElapsedMs = (from: number | undefined, to: number | undefined): number | undefined =>
  from === undefined || to === undefined ? undefined : Math.max(0, to - from);

export const getSilenceMs = (session: Session): number =>
  getElapsedMs(session.lastEventAt ?? session.launchedAt, session.now) ?? 0;

export const toFindingLocation = ({ line, at }: TranscriptPosition): Pick<Finding, 'line' | 'at'> => ({
  line,
  at: toIsoTime(at),
});

/** The finding fields that identify `operation`. */
export const toFindingSubject = (
  operation: Operation,
): Pick<Finding, 'taskId' | 'callId' | 'command' | 'line' | 'at'> => ({
  [operation.form === 'task' ? 'taskId' : 'callId']: operation.id,
  command: operation.command,
  ...toFindingLocation(operation),
});

export const JOB_ADVICE =
  'For long work, use `stuckwatch job start NAME -- COMMAND` and `stuckwatch job poll NAME --wait 25s`.';
