import { basename } from 'node:path';

const UNIT_SECONDS: Record<string, number> = { '': 1, s: 1, m: 60, h: 3600, d: 86_400 };
const VALUED_OPTION = /^(?:-[ks]|--kill-after|--signal)$/;

/**
 * `timeout 30m AGENT` would start again with each attempt. Returns `argv` with `elapsedMs` subtracted from each such
 * duration before `programIndex`. An expired duration becomes one second, as 0 would disable it.
 */
export function reduceLauncherTimeouts(
  argv: readonly string[],
  programIndex: number,
  elapsedMs: number,
): { argv: string[]; isExpired: boolean } {
  const result = { argv: [...argv], isExpired: false };
  for (let index = 0; index < programIndex; index++) {
    if (!/^g?timeout$/.test(basename(argv[index] as string))) continue;
    while (argv[++index]?.startsWith('-')) if (VALUED_OPTION.test(argv[index] as string)) index++;
    const [, amount, unit = ''] = /^([\d.]+)([smhd]?)$/.exec(argv[index] ?? '') ?? [];
    const seconds = Number(amount) * (UNIT_SECONDS[unit] ?? 1);
    if (!(seconds > 0)) continue;
    const remainingSeconds = Math.floor(seconds - elapsedMs / 1000);
    result.isExpired ||= remainingSeconds < 1;
    result.argv[index] = `${Math.max(1, remainingSeconds)}s`;
  }
  return result;
}
