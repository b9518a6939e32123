import type { Weights } from './score.js';
import entries from './weights.json' with { type: 'json' };

export const trainedWeights: Weights = new Map(entries as [string, number][]);
