import { readFileSync } from 'node:fs';
import type { Agent } from '../../src/agents/agent.js';
import type { TranscriptEvent } from '../../src/core/events.js';
import type { JsonRecord } from '../../src/core/json.js';
import { getFixturePath } from '../support/cli.js';

export function readFixtureRecords(...paths: string[]): JsonRecord[] {
  return paths.flatMap((path) => {
    const text = readFileSync(getFixturePath(path), 'utf8');
    return (path.endsWith('.json') ? [text] : text.trim().split('\n')).map((json) => JSON.parse(json));
  });
}

/** The events of `types` that one reader of `agent` produces from `records`. */
export function readEvents<Type extends TranscriptEvent['type']>(
  agent: Agent,
  records: JsonRecord[],
  ...types: Type[]
) {
  const read = agent.createReader();
  return records
    .flatMap((record) => read(record)?.events ?? [])
    .filter((event): event is Extract<TranscriptEvent, { type: Type }> => types.includes(event.type as Type));
}
