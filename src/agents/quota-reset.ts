const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ');

const EPOCH_SECONDS = /\|(\d{10})\b/;
const RELATIVE_TIME = /\b(?:again|retry|resets?) (?:in|after) ((?:\d+(?:\.\d+)? ?[a-z]+(?:,? and |,? )?){1,4})/;
const CLOCK_TIME =
  /\b(?:again|resets?)(?: at| on)? (?:(?<month>[a-z]{3})[a-z]* (?<day>\d\d?)[a-z]*,? (?:(?<year>\d{4}),? )?(?:at )?)?(?<hour>\d\d?)(?::(?<minute>\d\d))? ?(?<period>[ap])m(?: \((?<zone>[\w/+-]+)\))?/;

/** The time at which a quota error's `message` says that the quota resets. `now` and the result are epoch ms. */
export function parseQuotaReset(message: string, now: number): number | undefined {
  const text = message.slice(0, 2000).toLowerCase();
  const epochSeconds = EPOCH_SECONDS.exec(text)?.[1];
  if (epochSeconds) return Number(epochSeconds) * 1000;
  const parts = [...(RELATIVE_TIME.exec(text)?.[1] ?? '').matchAll(/([\d.]+) ?(ms|m(?!o)|[shd])/g)];
  const delayMs = parts.reduce((sum, [, amount, unit = '']) => sum + Number(amount) * (UNIT_MS[unit] ?? 0), 0);
  if (delayMs > 0) return now + delayMs;
  const fields = CLOCK_TIME.exec(text)?.groups;
  return fields && resolveClockTime(fields, now);
}

function resolveClockTime(
  { year, month, day, hour, minute, period, zone }: Record<string, string | undefined>,
  now: number,
): number | undefined {
  try {
    const current = Temporal.Instant.fromEpochMilliseconds(now).toZonedDateTimeISO(zone ?? Temporal.Now.timeZoneId());
    const date = month && { year: Number(year ?? current.year), month: MONTHS.indexOf(month) + 1, day: Number(day) };
    const time = { hour: (Number(hour) % 12) + (period === 'p' ? 12 : 0), minute: Number(minute ?? 0) };
    // The message omits the seconds, so the reset may be as late as the end of that minute.
    const reset = current.with({ ...date, ...time, second: 59, millisecond: 0 });
    const isPast = reset.epochMilliseconds < now && year === undefined;
    return reset.add(isPast ? (month ? { years: 1 } : { days: 1 }) : { days: 0 }).epochMilliseconds;
  } catch {
    // An unknown time zone or month.
    return undefined;
  }
}
