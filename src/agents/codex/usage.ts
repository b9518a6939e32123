import type { TranscriptEvent } from '../../core/events.js';
import { asNumber, asRecord, type JsonRecord } from '../../core/json.js';
import { estimateCost, excludeCachedInput } from '../pricing/estimate-cost.js';

/** From a `token_count` event. Codex reports no cost, so that is estimated from the list price of `model`. */
export function readTokenCount(event: JsonRecord, model: string | undefined): TranscriptEvent[] {
  const { last_token_usage: last = event, total_token_usage: total } = asRecord(event.info);
  const usage = asRecord(last);
  const tokens = asNumber(usage.total_tokens);
  const sum = asNumber(asRecord(total).total_tokens);
  if (tokens === undefined) return sum === undefined ? [] : [{ type: 'totals', tokens: sum }];
  const cacheRead = asNumber(usage.cached_input_tokens) ?? 0;
  const cacheWrite = asNumber(usage.cache_write_input_tokens) ?? 0;
  const input = asNumber(usage.input_tokens) ?? 0;
  const output = asNumber(usage.output_tokens) ?? 0;
  const cost = estimateCost(model, excludeCachedInput({ input, output, cacheRead, cacheWrite }));
  // A count is repeated until the next request, so the running total serves as the request's id.
  return [{ type: 'usage', requestId: sum?.toString(), tokens, ...cost }];
}
