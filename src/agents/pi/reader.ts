import { asNumber, asRecord, asTime, isRecord } from '../../core/json.js';
import type { RecordReader } from '../agent.js';
import { createCallEnd, createCallStart } from '../tool-call.js';
import { type EntryDialect, EntryReader, isSessionHeader } from './entries.js';

const READ_ONLY_TOOLS = /^(?:read|grep|find|ls)$/;
const TIMED_OUT = /Command timed out after [\d.]+ seconds$/;

function createDialect(): EntryDialect {
  let promptCount = 0;
  return {
    // A session file does not record the mode, and a headless run usually has one prompt.
    readPrompt: () => (++promptCount === 2 ? [{ type: 'session-info', interactive: true }] : []),
    isInteractive: () => promptCount > 1,
    readToolCall(callId, tool, input) {
      if (tool !== 'bash')
        return createCallStart(callId, tool, input, { kind: READ_ONLY_TOOLS.test(tool) ? 'read' : 'other' });
      const timeoutSeconds = asNumber(input.timeout);
      return createCallStart(callId, tool, input, {
        kind: 'shell',
        timeoutMs: timeoutSeconds ? timeoutSeconds * 1000 : undefined,
      });
    },
    readToolResult(callId, output, { isError }) {
      const outcome = isError !== true ? 'ok' : TIMED_OUT.test(output.slice(-100)) ? 'timed-out' : 'error';
      return [createCallEnd(callId, outcome, output)];
    },
  };
}

/** Reads `--mode json` and session files. OpenClaw writes the same header, so the header alone is not accepted. */
export function createReader(): RecordReader {
  let entries: EntryReader | undefined;
  const getEntries = (): EntryReader => (entries ??= new EntryReader({}, createDialect()));
  return (record) => {
    const { type, message } = record;
    switch (type) {
      case 'session':
        if (isSessionHeader(record)) entries = new EntryReader(record, createDialect());
        return undefined;
      case 'message':
        return getEntries().readEntry(record);
      case 'context_edit':
      case 'compaction':
        return entries?.readEntry(record);
      case 'message_end': {
        if (!isRecord(message) || typeof message.timestamp !== 'number') return undefined;
        // The timestamp of a reply is the start of its request.
        const durationMs = message.role === 'assistant' ? (asNumber(message.durationMs) ?? 0) : 0;
        return getEntries().readMessage(message, asTime(message.timestamp + durationMs));
      }
      case 'auto_retry_start':
        return entries?.readRetry(asNumber(record.delayMs));
      case 'message_update':
        return asRecord(record.assistantMessageEvent).type ? entries?.createRecord([{ type: 'activity' }]) : undefined;
      case 'compaction_start':
      case 'compaction_end':
        return entries?.createRecord([{ type: 'activity' }]);
      case 'agent_settled':
        return entries?.createRecord([{ type: 'session-closed' }]);
      // They repeat the message of a `message_end`.
      case 'message_start':
      case 'turn_end':
        return entries?.createRecord([]);
      default:
        return undefined;
    }
  };
}
