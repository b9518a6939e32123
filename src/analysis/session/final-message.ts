import { classifyEnding, type MessageEnding } from '../messages/classify-ending.js';
import type { Turn, TurnEnd } from './state.js';

const endingCache = new WeakMap<TurnEnd, MessageEnding>();

/** The prose of a message: for structured output, which is one JSON object, its strings, one a line. */
export function extractProse(text: string): string {
  if (!/^\s*\{\s*"/.test(text)) return text;
  const strings: string[] = [];
  try {
    JSON.parse(text, (_, value) => typeof value === 'string' && strings.push(value));
  } catch {
    return text;
  }
  return strings.join('\n');
}

/** Whether the last message of `turn` asks for input, or reports finished or unfinished work. */
export function getMessageEnding({ end, text }: Turn): MessageEnding {
  if (!end || !text) return { kind: 'neutral' };
  return endingCache.getOrInsertComputed(end, () => classifyEnding(extractProse(text)));
}
