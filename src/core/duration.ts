const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const DURATION_COMPONENT = /(\d+(?:\.\d+)?)(ms|s|m|h|d)/g;

/** Milliseconds, or text such as `90s` or `1h30m`. */
export type Duration = number | string;

/** Returns milliseconds, or `undefined` if `value` is invalid. A string needs a unit, as `30` is ambiguous. */
export function parseDuration(value: Duration): number | undefined {
  if (typeof value === 'number') return Number.isFinite(value) && value >= 0 ? value : undefined;
  if (value === '0') return 0;
  if (value === '' || value.replace(DURATION_COMPONENT, '') !== '') return undefined;
  let ms = 0;
  for (const [, amount, unit] of value.matchAll(DURATION_COMPONENT))
    ms += Number(amount) * (UNIT_MS[unit as string] as number);
  return Math.round(ms);
}

/** At most two units, in a form that `parseDuration` reads: `800ms`, `45s`, `2h54m`. */
export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)}ms`;
  const seconds = Math.round(ms / 1000);
  const formatUnitPair = (majorCount: number, majorUnit: string, minorCount: number, minorUnit: string): string =>
    `${Math.floor(majorCount)}${majorUnit}${minorCount >= 1 ? `${Math.floor(minorCount)}${minorUnit}` : ''}`;
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return formatUnitPair(seconds / 60, 'm', seconds % 60, 's');
  if (seconds < 86_400) return formatUnitPair(seconds / 3600, 'h', (seconds % 3600) / 60, 'm');
  return formatUnitPair(seconds / 86_400, 'd', (seconds % 86_400) / 3600, 'h');
}
