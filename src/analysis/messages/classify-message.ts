import { findTopScoringClause } from './model/score.js';
import { trainedWeights } from './model/trained-weights.js';
import { parseMessage } from './parse-message.js';

/** Whether a final message leaves the agent's own job waiting on something. */
export type MessageClass = {
  passive: boolean;
  /** The estimated probability that the message is passive, from 0 to 1. `passive` is true above 0.5. */
  confidence: number;
  /** The sentence that made the message passive. */
  sentence?: string;
};

/**
 * The minimum `confidence` for each use of a wait. `confident` supports a verdict on wording alone. `weak` requires
 * structural evidence too, such as live work that the CLI killed at exit.
 */
export const WAIT_CONFIDENCE = { confident: 0.75, weak: 0.15 } as const;

/** Classifies `text` as passive if the agent ends its turn while its job depends on pending work or a notification. */
export function classifyMessage(text: string): MessageClass {
  // Plain JavaScript callers pass the missing text of a turn that ended without a message.
  if (typeof text !== 'string') return { passive: false, confidence: 0 };
  const { clause, margin } = findTopScoringClause(parseMessage(text), trainedWeights);
  const confidence = 1 / (1 + Math.exp(-margin));
  return clause && confidence > 0.5
    ? { passive: true, confidence, sentence: clause.sentence.text }
    : { passive: false, confidence };
}
