import { asString, asTime } from '../../core/json.js';
import type { RecordReader } from '../agent.js';

/** Extends `readOutput`, a reader of stdout, to the records that store.ts adds. */
export function addStoredRecords(readOutput: RecordReader): RecordReader {
  const openCallIds = new Set<string>();
  return (record) => {
    if (record.type === 'stored_session' || record.type === 'stored_prompt') {
      const [version, cwd, interactive] = [asString(record.version), asString(record.directory), record.interactive];
      return {
        sessionId: asString(record.sessionID),
        at: asTime(record.timestamp),
        events: [
          typeof interactive === 'boolean'
            ? { type: 'session-info', version, cwd, interactive }
            : { type: 'turn-started' },
        ],
      };
    }
    const parsed = readOutput(record);
    if (!parsed || record.type !== 'tool_use') return parsed;
    // The record of a finished call repeats its start.
    const events = parsed.events.filter((event) => event.type !== 'call-started' || !openCallIds.has(event.callId));
    for (const event of parsed.events) {
      if (event.type === 'call-started') openCallIds.add(event.callId);
      if (event.type === 'call-ended') openCallIds.delete(event.callId);
    }
    return { ...parsed, events };
  };
}
