import { formatDuration } from '../../core/duration.js';

/** Limits on a whole run. Activity does not reset them. */
export interface RunLimits {
  ms?: number | undefined;
  costUsd?: number | undefined;
  tokens?: number | undefined;
}

const WARNING_RATIO = 0.8;

const LIMIT_OPTIONS = [
  { key: 'ms', option: '--timeout', format: formatDuration },
  { key: 'costUsd', option: '--max-cost', format: (dollars: number): string => `$${Number(dollars.toFixed(4))}` },
  { key: 'tokens', option: '--max-tokens', format: (tokens: number): string => `${tokens} tokens` },
] as const;

export interface LimitStatus {
  option: string;
  reached: boolean;
  message: string;
}

/** Returns the limits for which `used` is at least `WARNING_RATIO` of the limit. */
export function checkRunLimits(runLimits: RunLimits, used: Required<RunLimits>): LimitStatus[] {
  return LIMIT_OPTIONS.flatMap(({ key, option, format }) => {
    const [limit, amount = 0] = [runLimits[key], used[key]];
    if (limit === undefined || amount < limit * WARNING_RATIO) return [];
    const reached = amount >= limit;
    return {
      option,
      reached,
      message: `${option} ${reached ? 'reached' : 'is near'}: ${format(amount)} of ${format(limit)}.`,
    };
  });
}
