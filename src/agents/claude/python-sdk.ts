import { asArray, asRecord, asString, isRecord, type JsonRecord } from '../../core/json.js';

/**
 * Converts a Python SDK message to the CLI's record. Harnesses save these as dataclasses: flat, with no `type` on their
 * blocks, and with the class name, if anything, as their own `type`.
 */
export function fromPythonSdk(record: JsonRecord): JsonRecord | undefined {
  const { content, data, subtype, model } = record;
  if (typeof subtype === 'string') {
    if (isRecord(data) && data.type === 'system') return data;
    return 'num_turns' in record && 'is_error' in record ? { ...record, type: 'result' } : undefined;
  }
  if (content === undefined) return undefined;
  const role = /^(Assistant|User)Message$/.exec(asString(record.type ?? record._type) ?? '')?.[1];
  if (role === undefined && !('parent_tool_use_id' in record)) return undefined;
  const blocks = typeof content === 'string' ? content : asArray(content).map(asRecord).map(addBlockType);
  return {
    ...record,
    type: role?.toLowerCase() ?? (model === undefined ? 'user' : 'assistant'),
    // Where the CLI leaves a member out, Python writes `null`.
    error: record.error ?? undefined,
    message: { id: record.message_id, model, usage: record.usage, stop_reason: record.stop_reason, content: blocks },
  };
}

function addBlockType(block: JsonRecord): JsonRecord {
  if ('tool_use_id' in block) return { ...block, type: 'tool_result' };
  return 'input' in block ? { ...block, type: 'tool_use' } : block;
}
