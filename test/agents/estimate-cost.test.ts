import { calcPrice } from '@pydantic/genai-prices';
import { expect, test } from 'vitest';
import { estimateCost } from '../../src/agents/pricing/estimate-cost.js';
import priceList from '../../src/agents/pricing/list-prices.json' with { type: 'json' };

const COUNTS = { input: 4000, output: 200, cacheRead: 0, cacheWrite: 0 };

// The costs that Claude Code 2.1.362 reports for COUNTS.
test.for([
  ['claude-fable-5-2', 0.04],
  ['claude-opus-5', 0.025],
  ['claude-opus-5-5[1m]', 0.02],
  ['us.anthropic.claude-sonnet-5-v1:0', 0.01],
  ['claude-sonnet-5@20260801', 0.01],
])('%s costs $%d', ([model, expected]) => {
  expect(estimateCost(model, COUNTS)).toEqual({ costUsd: expect.closeTo(expected, 8), estimated: true });
});

test.for([10_000, 400_000])('the extracted table agrees with its source at %i input tokens', (input) => {
  const usage = { input_tokens: input + 3000, cache_read_tokens: 3000, output_tokens: 500 };
  for (const { id } of priceList.models) {
    const providerId = id.startsWith('claude') ? 'anthropic' : id.startsWith('gemini') ? 'google' : 'openai';
    const expected = calcPrice(usage, id, { providerId, timestamp: new Date(priceList.date) })?.total_price;
    const { costUsd } = estimateCost(id, { input, output: 500, cacheRead: 3000, cacheWrite: 0 });
    if (expected !== undefined) expect(costUsd, id).toBeCloseTo(expected, 8);
  }
  expect(priceList.models.length).toBeGreaterThan(50);
});

test.for([
  ['claude-opus-9', 0.02],
  ['local-model', undefined],
  [undefined, undefined],
])('the unlisted model %s is estimated at %s, and charged at the fallback rates', ([model, expected]) => {
  const { costUsd, unpriced } = estimateCost(model, COUNTS);
  expect(costUsd).toBe(expected);
  expect((costUsd ?? 0) + unpriced.surchargeUsd).toBeCloseTo(0.1, 8);
});
