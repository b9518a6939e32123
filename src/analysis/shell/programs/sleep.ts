import type { Call, Word } from '../syntax/steps.js';
import { getOperands, hasOption } from './options.js';

const UNIT_MS: Record<string, number> = { '': 1000, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** Parses `word` in the duration syntax of `sleep` and `timeout`. */
export function parseSleepDurationMs(word: Word): number | undefined {
  if (!word.isKnown)
    return word.variableNames.length === 0 && word.initialValue !== undefined ? word.initialValue * 1000 : undefined;
  if (/^inf(inity)?$/i.test(word.value)) return Infinity;
  const [, amount, unit = ''] = /^(\d+(?:\.\d*)?|\.\d+)([smhd]?)$/.exec(word.value) ?? [];
  return amount ? Math.round(Number(amount) * (UNIT_MS[unit] as number)) : undefined;
}

/** True if the only effect of `call` is a delay. */
export const isSleepCall = (call: Call): boolean =>
  /^(sleep|usleep|gsleep|inotifywait)$/.test(call.program) || (call.program === 'read' && hasOption(call, '-t'));

/** NaN if the duration is unknown. */
export const getSleepMs = (call: Call): number =>
  call.program === 'sleep'
    ? getOperands(call).reduce((sum, word) => sum + (parseSleepDurationMs(word) ?? NaN), 0)
    : NaN;
