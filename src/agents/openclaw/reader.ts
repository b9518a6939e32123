import type { AgentError, TranscriptEvent } from '../../core/events.js';
import { asArray, asNumber, asRecord, asString, type JsonRecord } from '../../core/json.js';
import type { ParsedRecord, RecordReader } from '../agent.js';
import { classifyAgentError } from '../agent-error.js';
import { EntryReader, isSessionEntry, isSessionHeader } from '../pi/entries.js';
import { OpenClawDialect } from './dialect.js';

/** Reads sessions, and the document of `agent exec --json` and `agent --local --json`. */
export function createReader(): RecordReader {
  let header: JsonRecord = {};
  let entries: EntryReader | undefined;
  return (record) => {
    if (record.payloads !== undefined) return readDocument(record);
    if (isSessionHeader(record)) [header, entries] = [record, undefined];
    if (!entries && isOpenClawEntry(record)) entries = new EntryReader(header, new OpenClawDialect());
    if (record.type !== 'message' || !isDeliveryCopy(asRecord(record.message))) return entries?.readEntry(record);
    return entries?.createRecord([]);
  };
}

/** pi writes the same header and entries, but none with these members. */
function isOpenClawEntry(record: JsonRecord): boolean {
  if (record.type === 'custom') return /^(?:model-snapshot$|openclaw)/.test(asString(record.customType) ?? '');
  if (record.type !== 'message' || !isSessionEntry(record)) return false;
  const { __openclaw: metadata, toolName } = asRecord(record.message);
  return metadata !== undefined || toolName === 'exec';
}

/** The Gateway records the text that it delivers to a channel as one more reply. */
const isDeliveryCopy = ({ provider, model }: JsonRecord): boolean =>
  provider === 'openclaw' && model === 'delivery-mirror';

function readDocument(record: JsonRecord): ParsedRecord | undefined {
  const meta = asRecord(record.meta);
  // `agent exec` has the summary at the top level.
  const summary = typeof record.ok === 'boolean' ? record : asRecord(meta.agentMeta);
  const sessionId = asString(summary.sessionId);
  if (sessionId === undefined || !Array.isArray(record.payloads)) return undefined;
  const payloads = asArray(record.payloads).map(asRecord);
  const text = asString(meta.finalAssistantVisibleText ?? payloads.findLast((payload) => payload.text)?.text);
  const tokens = asNumber(asRecord(summary.usage).total);
  const events: TranscriptEvent[] = [
    { type: 'session-info', model: asString(summary.model), interactive: false },
    { type: 'turn-started' },
    { type: 'totals', tokens, costUsd: asNumber(summary.costUsd) },
    { type: 'turn-ended', text, error: readDocumentError(record, payloads.at(-1) ?? {}) },
    { type: 'session-closed' },
  ];
  return { sessionId, events };
}

function readDocumentError({ ok, error, meta }: JsonRecord, lastPayload: JsonRecord): AgentError | undefined {
  const { error: localError, aborted, stopReason } = asRecord(meta);
  const hasFailed = ok === undefined ? localError || aborted || stopReason === 'error' || lastPayload.isError : !ok;
  if (!hasFailed) return undefined;
  return classifyAgentError(asString(asRecord(error ?? localError).message ?? lastPayload.text));
}
