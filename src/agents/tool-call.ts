import type { CallEnded, CallStarted } from '../core/events.js';
import { asString, type JsonRecord } from '../core/json.js';
import { computeDigest } from './digest.js';

/** A call whose signature covers all of `input` but the description, which the model words anew each time. */
export function createCallStart(
  callId: string,
  tool: string,
  { description, ...input }: JsonRecord,
  details: Pick<CallStarted, 'kind'> & Partial<CallStarted>,
): CallStarted {
  const signature = computeDigest(JSON.stringify([tool, input]));
  const shell = details.kind === 'shell' && { command: asString(input.command), description: asString(description) };
  return { type: 'call-started', callId, tool, signature, ...shell, ...details };
}

export const createCallEnd = (callId: string, outcome: CallEnded['outcome'], output: string): CallEnded => ({
  type: 'call-ended',
  callId,
  outcome,
  digest: () => output,
});
