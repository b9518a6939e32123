import type { Clause } from '../clause.js';
import type { ParsedMessage } from '../parse-message.js';
import { extractCandidates } from './features.js';

/** A logistic regression: the log-odds that each feature adds. */
export type Weights = ReadonlyMap<string, number>;

/**
 * The log-odds that a clause must exceed. A false positive fails a good run, and each clause of a long message can
 * cause one, so overriding the rules there requires a higher score.
 */
const THRESHOLDS = {
  tiny: { stated: -1, open: 0, doubted: 0.5 },
  terse: { stated: -1, open: 0, doubted: 0.5 },
  long: { stated: -1, open: 0.5, doubted: 2.5 },
};

/** The clause with the highest `margin` over its threshold. The message is passive if `margin` > 0. */
export function findTopScoringClause(message: ParsedMessage, weights: Weights): { clause?: Clause; margin: number } {
  let best: { clause?: Clause; margin: number } = { margin: -Infinity };
  for (const { clause, textFeatures, ruleFeatures, assessment } of extractCandidates(message)) {
    let margin = -THRESHOLDS[message.size][assessment];
    for (const { names, value } of [...textFeatures, ruleFeatures]) {
      for (const name of names) margin += (weights.get(name) ?? 0) * value;
    }
    if (margin > best.margin) best = { clause, margin };
  }
  return best;
}
