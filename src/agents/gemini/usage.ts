import type { UsageEvent } from '../../core/events.js';
import { asNumber, asRecord, type JsonRecord } from '../../core/json.js';
import { estimateCost, excludeCachedInput, type TokenCounts } from '../pricing/estimate-cost.js';

/** Each output format names the counts differently. In all of them, `prompt` includes `cached`. */
function splitTokens(total: unknown, prompt: unknown, cached: unknown): TokenCounts {
  const totalCount = asNumber(total) ?? 0;
  const promptCount = asNumber(prompt) ?? totalCount;
  const cacheRead = asNumber(cached) ?? 0;
  const output = Math.max(0, totalCount - promptCount);
  return excludeCachedInput({ input: promptCount, output, cacheRead, cacheWrite: 0 });
}

/** One request, from the `tokens` of a message in a session file. */
export function readRequestUsage(
  requestId: string | undefined,
  model: string | undefined,
  counts: JsonRecord,
): UsageEvent[] {
  const tokens = asNumber(counts.total);
  if (tokens === undefined) return [];
  return [
    { type: 'usage', requestId, tokens, ...estimateCost(model, splitTokens(tokens, counts.input, counts.cached)) },
  ];
}

/** All requests of a process, from the `stats` of its closing summary. */
export function readProcessUsage(stats: JsonRecord): UsageEvent {
  let [tokens, costUsd] = [0, 0];
  let unpriced: UsageEvent['unpriced'];
  for (const [model, value] of Object.entries(asRecord(stats.models))) {
    const streamed = asRecord(value);
    const {
      total = streamed.total_tokens,
      prompt = streamed.input_tokens,
      cached = streamed.cached,
    } = asRecord(streamed.tokens);
    const estimate = estimateCost(model, splitTokens(total, prompt, cached), true);
    tokens += asNumber(total) ?? 0;
    costUsd += estimate.costUsd ?? 0;
    if (estimate.unpriced)
      unpriced = { model, surchargeUsd: estimate.unpriced.surchargeUsd + (unpriced?.surchargeUsd ?? 0) };
  }
  tokens = asNumber(stats.total_tokens) ?? tokens;
  return { type: 'usage', tokens, costUsd, estimated: true, unpriced, coversProcess: true };
}
