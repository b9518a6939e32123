import type { Hazard } from '../../core/findings.js';
import { type CheckOptions, checkCommand } from './check-command.js';

const MAX_CACHE_SIZE = 200;
const MAX_CACHED_COMMAND_LENGTH = 10_000;

const cache = new Map<string, readonly Hazard[]>();

/** Memoizes `checkCommand`, because an agent often repeats the same wait command. */
export function checkCommandCached(command: string, options: CheckOptions = {}): readonly Readonly<Hazard>[] {
  if (command.length > MAX_CACHED_COMMAND_LENGTH) return checkCommand(command, options);
  const key = `${options.background === true} ${options.disable ?? ''} ${command}`;
  if (cache.size > MAX_CACHE_SIZE) cache.clear();
  return cache.getOrInsertComputed(key, () => checkCommand(command, options));
}
