import type { RunEvent } from '../../core/run-event.js';

/** `watch` sets `file` to the path of the event's log. */
export type ExportedEvent = RunEvent & { file?: string };

/** Converts an event to its NDJSON and webhook form. Returns `undefined` for display-only events. */
export function flattenEvent(source: ExportedEvent): Record<string, unknown> | undefined {
  const { event, sessionId, file } = source;
  if (source.event === 'finding') return { event, sessionId, file, ...source.finding };
  if (source.event === 'action') return { event, sessionId, file, ...source.action };
  return source.event === 'warning' ? { ...source, at: new Date().toISOString() } : undefined;
}

/** Returns a listener that passes each flattened event to `write` as one NDJSON line. */
export async function createEventWriter(write: (line: string) => void): Promise<(event: ExportedEvent) => void> {
  const { stringify } = (await import('ndjson')).default;
  const serializer = stringify().on('data', write);
  return (event) => {
    const record = flattenEvent(event);
    if (record) serializer.write(record);
  };
}
