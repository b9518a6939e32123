import type { Loss } from '../../core/findings.js';

export const LOSS_MEMBERS = ['ms', 'tokens', 'costUsd'] as const;

const USD_PER_IDLE_MS = 10 / 3_600_000;
const USD_PER_UNPRICED_TOKEN = 1 / 1_000_000;

export function addLosses(losses: readonly Loss[]): Required<Loss> {
  const total = { ms: 0, tokens: 0, costUsd: 0 };
  for (const loss of losses) for (const key of LOSS_MEMBERS) total[key] += loss[key] ?? 0;
  return total;
}

/** A sort key in dollars, which makes time, cost and unpriced tokens comparable. It is never displayed. */
export const getLossWeight = ({ ms = 0, tokens = 0, costUsd }: Loss): number =>
  ms * USD_PER_IDLE_MS + (costUsd || tokens * USD_PER_UNPRICED_TOKEN);
