import type { Finding, Loss } from '../../core/findings.js';
import { isRepetitionFinding, type WarningRule } from '../finding-kinds.js';
import { MIN_REPEAT_COUNT } from '../session/repetition/detector.js';
import type { RepeatSequence, StepSubject } from '../session/repetition/state.js';
import type { Session } from '../session/state.js';
import { getElapsedMs, toFindingLocation } from './session-rule.js';

/** Up to three attempts are normal for a flaky operation. */
export const MIN_SUSPICIOUS_COUNT = 4;
/** A few `echo` commands in a row are normal. */
const MIN_NO_OP_COUNT = 10;

/** The one rule that reports `sequence` while it is within the limits, if any does. */
export function getWarningRule({ agent }: Session, sequence: RepeatSequence): WarningRule | undefined {
  const { poll, count, subject, isBesideWork, hasVaryingNoOps } = sequence;
  if (subject.form === 'message') return count >= MIN_SUSPICIOUS_COUNT ? 'no-progress' : undefined;
  // An agent that is not resumed when a task ends has no other way to wait for it.
  if (poll) return count >= MIN_REPEAT_COUNT && (agent.resumesOnTaskEnd || !isBesideWork) ? 'poll-spin' : undefined;
  if (hasVaryingNoOps) return count >= MIN_NO_OP_COUNT ? 'no-progress' : undefined;
  return count >= MIN_SUSPICIOUS_COUNT ? 'repeated-call' : undefined;
}

export const getSequencesForRule = (session: Session, rule: WarningRule): RepeatSequence[] =>
  session.repetition.sequences.filter((sequence) => getWarningRule(session, sequence) === rule);

/** The fields that all findings about `sequence` share. */
export function toSequenceFields(
  sequence: RepeatSequence,
  keyPrefix: WarningRule | 'no-progress-limit',
): Pick<Finding, 'key' | 'command' | 'line' | 'at'> & { lost: Loss } {
  const { id, subject, usage, at, endedAt } = sequence;
  return {
    key: `${keyPrefix}:${id}`,
    command: subject.form === 'call' ? subject.command : undefined,
    ...toFindingLocation(sequence),
    lost: { ms: getElapsedMs(at, endedAt), tokens: usage.tokens || undefined, costUsd: usage.costUsd || undefined },
  };
}

/** For a warning about a sequence: the key of the error that replaces it once the sequence exceeds a limit. */
export const getReplacingKey = (finding: Finding): string | undefined =>
  isRepetitionFinding(finding) && finding.severity === 'warning'
    ? finding.key.replace(finding.rule, 'no-progress-limit')
    : undefined;

export const describeThread = ({ subagent }: RepeatSequence): string =>
  subagent === undefined ? 'The agent' : 'A subagent';

export function describeStep(subject: StepSubject): string {
  if (subject.form === 'message') return `Repeated message: "${subject.text}"`;
  const { tool, command, fullSignature, signature } = subject.event;
  return `Repeated ${tool} call: ${command ?? fullSignature?.() ?? signature}`;
}
