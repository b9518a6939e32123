import type { EventStamp, SessionEvent } from '../core/events.js';

/** How far a session's main thread has got. Two readings of the same records have the same `hash`. */
export interface Checkpoint {
  hash: number;
  /** The time of the last counted event, if its record has one. */
  at: number | undefined;
}

/** Returns `checkpoint` after `event`. Only prompts, messages and calls of the main thread count. */
export function advanceCheckpoint(
  checkpoint: Checkpoint | undefined,
  event: SessionEvent,
  stamp: EventStamp | undefined,
): Checkpoint | undefined {
  const key = getEventKey(event);
  if (key === undefined) return checkpoint;
  // FNV-1a: `node:crypto` would cost a scan more, and the hash is only compared within one session id.
  let hash = checkpoint?.hash ?? 0x811c9dc5;
  for (let index = 0; index < key.length; index++) hash = Math.imul(hash ^ key.charCodeAt(index), 0x01000193);
  return { hash: hash >>> 0, at: stamp?.at };
}

function getEventKey(event: SessionEvent): string | undefined {
  if (event.type === 'turn-started') return '>';
  if (event.type === 'text') return `"${event.text.length}`;
  // `run` adds observed calls, sleeps and subagents' calls from sources other than the stream.
  if (event.type !== 'call-started' || event.observed || event.kind === 'sleep' || event.subagent !== undefined)
    return undefined;
  return `${event.callId}(${event.command?.length ?? 0}`;
}
