import type { TranscriptEvent } from '../../core/events.js';
import { asNumber, asRecord, asString, type JsonRecord } from '../../core/json.js';
import { estimateCost } from '../pricing/estimate-cost.js';

const toCount = (value: unknown): number => asNumber(value) ?? 0;

/** Claude Code reports cost only when a turn ends, and not at all in most session files, so it is estimated here. */
export function readRequestUsage(message: JsonRecord, isSubagent: boolean): TranscriptEvent | undefined {
  const usage = asRecord(message.usage);
  const inputTokens = toCount(usage.input_tokens);
  const outputTokens = toCount(usage.output_tokens);
  const cacheWriteTokens = toCount(usage.cache_creation_input_tokens);
  const cacheReadTokens = toCount(usage.cache_read_input_tokens);
  const tokens = inputTokens + outputTokens + cacheWriteTokens + cacheReadTokens;
  if (tokens === 0) return undefined;
  const cost = estimateCost(asString(message.model), {
    input: inputTokens,
    output: outputTokens,
    cacheRead: cacheReadTokens,
    cacheWrite: cacheWriteTokens,
  });
  const { costUsd, estimated, unpriced } = cost;
  return { type: 'usage', requestId: asString(message.id), tokens, costUsd, estimated, unpriced, isSubagent };
}

/**
 * From a `result` or a `cost-state` record. `modelUsage` is cumulative, like the cost; `usage` covers one turn only.
 */
export function readTotals(record: JsonRecord): TranscriptEvent {
  const models = Object.values(asRecord(record.modelUsage)).map(asRecord);
  const tokens = models.reduce(
    (sum, model) =>
      sum +
      toCount(model.inputTokens) +
      toCount(model.outputTokens) +
      toCount(model.cacheReadInputTokens) +
      toCount(model.cacheCreationInputTokens),
    0,
  );
  return {
    type: 'totals',
    tokens: tokens || undefined,
    costUsd: asNumber(record.total_cost_usd ?? record.totalCostUSD),
  };
}
