import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';

export function getStateHome(): string {
  const { STUCKWATCH_HOME, XDG_STATE_HOME } = process.env;
  return STUCKWATCH_HOME ? resolve(STUCKWATCH_HOME) : resolveXdgDirectory(XDG_STATE_HOME, '.local/state');
}

export const getCacheHome = (): string => resolveXdgDirectory(process.env.XDG_CACHE_HOME, '.cache');

/** The XDG specification says to ignore a relative `base`. */
const resolveXdgDirectory = (base: string | undefined, defaultInHome: string): string =>
  join(base && isAbsolute(base) ? base : join(homedir(), defaultInHome), 'stuckwatch');
