import type { UsageEvent } from '../../core/events.js';
import priceList from './list-prices.json' with { type: 'json' };

/** Disjoint token counts: `input` excludes cached input, and `output` includes reasoning. */
export interface TokenCounts {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

/** Converts counts whose `input` includes `cacheRead` and `cacheWrite` to disjoint counts. */
export function excludeCachedInput(counts: TokenCounts): TokenCounts {
  return { ...counts, input: Math.max(0, counts.input - counts.cacheRead - counts.cacheWrite) };
}

/** Rates are dollars per million tokens, in the order of `TokenCounts`. */
interface ModelPrice {
  rates: number[];
  /** A request with more input tokens than this is billed at `longContextRates`. */
  longContextStart?: number | undefined;
  longContextRates?: number[] | undefined;
}

/** What a cost limit assumes for a model without a list price. It exceeds every general-purpose model's base price. */
export const FALLBACK_RATES = [20, 100, 2, 25];

const MAX_CACHED_MODEL_COUNT = 64;
const priceCache = new Map<string, { price: ModelPrice | undefined; isListed: boolean }>();

/** The cost members of a usage event. `isSum`: `counts` covers several requests, so its size selects no price tier. */
export function estimateCost(
  model: string | undefined,
  counts: TokenCounts,
  isSum = false,
): Pick<UsageEvent, 'costUsd' | 'estimated' | 'unpriced'> {
  const { price, isListed } = getPrice(model ?? '');
  const inputCount = counts.input + counts.cacheRead + counts.cacheWrite;
  const isLongContext = !isSum && inputCount > (price?.longContextStart ?? Infinity);
  const rates = isLongContext ? price?.longContextRates : price?.rates;
  const costUsd = rates && applyRates(rates, counts);
  if (isListed) return { costUsd, estimated: true };
  const surchargeUsd = Math.max(0, applyRates(FALLBACK_RATES, counts) - (costUsd ?? 0));
  return { costUsd, estimated: true, unpriced: { model, surchargeUsd } };
}

function applyRates(rates: number[], { input, output, cacheRead, cacheWrite }: TokenCounts): number {
  const getRate = (index: number): number => rates[index] ?? 0;
  return (input * getRate(0) + output * getRate(1) + cacheRead * getRate(2) + cacheWrite * getRate(3)) / 1e6;
}

function getPrice(model: string): { price: ModelPrice | undefined; isListed: boolean } {
  if (!priceCache.has(model) && priceCache.size >= MAX_CACHED_MODEL_COUNT) priceCache.clear();
  return priceCache.getOrInsertComputed(model, () => {
    const name = normalizeModelName(model);
    const listed = priceList.models.find(({ pattern }) => new RegExp(`^${pattern}`).test(name));
    // Reports estimate an unlisted Claude model from the newest model of its family.
    const family = /^claude-[a-z]+/.exec(name)?.[0];
    const price = listed ?? priceList.models.findLast(({ id }) => family !== undefined && id.startsWith(family));
    return { price, isListed: listed !== undefined };
  });
}

/** Removes what gateways and cloud providers add, as in `us.anthropic.claude-opus-5-v1:0` and `openai/gpt-5`. */
const normalizeModelName = (model: string): string =>
  model
    .slice(-200)
    .toLowerCase()
    .replace(/^.*(?:\/|anthropic\.)/, '')
    .replace(/(?:-v\d+(?::\d+)?|@.*)?(?:\[\w+\])?$/, '');
