import { type Duration, parseDuration } from './duration.js';

/** An invalid argument or option. The CLI prints the one-line message without a stack trace. */
export class UsageError extends Error {
  override readonly name = 'UsageError';
}

/** Returns `value` in milliseconds. `name` is the option's name for the error message. */
export function parseDurationOption(name: string, value: Duration): number {
  const ms = parseDuration(value);
  if (ms === undefined) throw new UsageError(`${name}: "${value}" is not a duration; write it like 90s, 10m or 1h30m`);
  return ms;
}

export function parseKeepPattern(source: string | RegExp): RegExp {
  try {
    return new RegExp(source);
  } catch {
    throw new UsageError(`--keep: "${source}" is not a regular expression`);
  }
}

export function validateLimitOption(name: string, value: number | undefined): number | undefined {
  if (value === undefined || (Number.isFinite(value) && value > 0)) return value;
  throw new UsageError(`${name} must be a number > 0, got ${value}`);
}
