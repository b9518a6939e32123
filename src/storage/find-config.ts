import { existsSync, lstatSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { UsageError } from '../core/usage-error.js';
import type { ConfigFile } from './read-config.js';

export const CONFIG_FILE = 'stuckwatch.config.json';
const MAX_DISCOVERED_FILE_BYTES = 1_000_000;
const WORLD_WRITABLE_BIT = 0o002;

export interface Config extends ConfigFile {
  /** Set if the user did not name the file, so that an agent or a cloned repository may have written it. */
  discoveredPath?: string;
}

/** Reads `file`, or else the nearest config file at or above `directory`. */
export async function loadConfig(file: string | undefined, directory: string = process.cwd()): Promise<Config> {
  const path = file ?? findNearestConfig(resolve(directory));
  if (path === undefined) return { disabledRules: [], settings: {} };
  // Most projects have no config file, so zod is loaded on demand.
  const { readConfigFile } = await import('./read-config.js');
  if (file !== undefined) return readConfigFile(file);
  // Reading a FIFO or a link to a device would never return.
  const stats = statSync(path);
  if (!stats.isFile() || stats.size > MAX_DISCOVERED_FILE_BYTES)
    throw new UsageError(`${path}: must be a regular file of at most ${MAX_DISCOVERED_FILE_BYTES} bytes`);
  return { ...readConfigFile(path), discoveredPath: path };
}

function findNearestConfig(directory: string): string | undefined {
  const path = join(directory, CONFIG_FILE);
  const isRepositoryRoot = existsSync(join(directory, '.git'));
  if (existsSync(path) && (isRepositoryRoot || !isForeignSharedFile(path))) return path;
  return isRepositoryRoot || dirname(directory) === directory ? undefined : findNearestConfig(dirname(directory));
}

/** True for another user's file in a directory such as /tmp, which would otherwise apply to every run below it. */
const isForeignSharedFile = (path: string): boolean =>
  (statSync(dirname(path)).mode & WORLD_WRITABLE_BIT) !== 0 && lstatSync(path).uid !== process.getuid?.();
