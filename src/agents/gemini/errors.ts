import type { AgentError } from '../../core/events.js';
import { asNumber, asRecord, asString } from '../../core/json.js';
import { classifyAgentError } from '../agent-error.js';

// Gemini CLI reports success, and exits 0, after several kinds of failure.

export const LOOP_DETECTED_ERROR: AgentError = { kind: 'limit', message: 'Loop detected, stopping execution' };
export const NO_RESPONSE_ERROR: AgentError = {
  kind: 'other',
  message: 'The turn ended without an answer from the model.',
};

/** The error for `warning`, if that warning ends the run. */
export function parseFatalWarning(warning: unknown): AgentError | undefined {
  const message = asString(warning) ?? '';
  if (message.startsWith('Loop detected')) return LOOP_DETECTED_ERROR;
  return message.startsWith('Maximum session turns') ? { kind: 'limit', message } : undefined;
}

export function parseReportedError(error: unknown): AgentError {
  const { type, message, code } = asRecord(error);
  const reported = classifyAgentError(asString(message), asNumber(code));
  if (type === 'FatalTurnLimitedError') return { ...reported, kind: 'limit' };
  return type === 'FatalCancellationError' ? { ...reported, kind: 'other' } : reported;
}
