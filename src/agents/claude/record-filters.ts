import { asRecord, isRecord, type JsonRecord } from '../../core/json.js';
import { asText } from '../as-text.js';

/** The hooks whose `progress` records are read. */
export const STOP_HOOK = 'Stop';
export const RESUME_HOOK = 'SessionStart:resume';

/** True if no reader uses the record, judging by its members in `RECORD_PROJECTION`. */
export function isIgnoredRecord(getMember: (key: string) => unknown): boolean {
  const type = getMember('type');
  if (type !== 'progress') return type === 'file-history-snapshot' || type === 'last-prompt' || type === 'pr-link';
  if (getMember('isSidechain') === undefined) return false;
  const { hookName } = asRecord(getMember('data'));
  return hookName !== STOP_HOOK && hookName !== RESUME_HOOK;
}

/** True if no reader needs members that the projection omits. */
export function isProjectionSufficient(record: JsonRecord): boolean {
  const { type, message, isSidechain } = record;
  if (type === 'user' || type === 'assistant') {
    if (!isRecord(message) || message.content === undefined) return false;
    // Qwen Code's stream has the same records, without these members.
    return isSidechain !== undefined || record.tool_use_result !== undefined || asText(message.id).startsWith('msg_');
  }
  return (type === 'attachment' || type === 'progress') && isSidechain !== undefined;
}
