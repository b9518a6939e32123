import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Environment, LiveAgent } from '../agent.js';

const LOCK_FILE = /\/session-state\/[^/]+\/inuse\.\d+\.hold$/;

export const getSessionDirectories = (env: Environment): string[] => [
  join(env.COPILOT_HOME || join(env.HOME || homedir(), '.copilot'), 'session-state'),
];

/** Copilot CLI holds a lock file open in the directory of its session. */
export function findSessionFile({ listOpenFiles, env, sessionId }: LiveAgent): string | undefined {
  const directories = listOpenFiles().flatMap((path) => (LOCK_FILE.test(path) ? dirname(path) : []));
  if (sessionId !== undefined) directories.push(join(...getSessionDirectories(env), sessionId));
  return directories.map((directory) => join(directory, 'events.jsonl')).find((path) => existsSync(path));
}
