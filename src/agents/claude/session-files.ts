import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { asNumber, asRecord, asString } from '../../core/json.js';
import type { Environment, LiveAgent } from '../agent.js';

export const getConfigDirectory = (env: Environment): string =>
  env.CLAUDE_CONFIG_DIR || join(env.HOME || homedir(), '.claude');

export const getSessionDirectories = (env: Environment): string[] => [join(getConfigDirectory(env), 'projects')];

export function findSessionFile(agent: LiveAgent): string | undefined {
  const configDirectory = resolve(agent.cwd, getConfigDirectory(agent.env));
  // The entry is deleted when the process exits, which a short run can do before its session file exists.
  agent.sessionId =
    agent.pids.map((pid) => readSessionId(configDirectory, pid, agent.startedAt)).find(Boolean) ?? agent.sessionId;
  const id = agent.sessionId;
  const projectsDirectory = join(configDirectory, 'projects');
  if (id === undefined || !existsSync(projectsDirectory)) return undefined;
  // The directory name is derived from the working directory, differently in different versions.
  return readdirSync(projectsDirectory)
    .map((project) => join(projectsDirectory, project, `${basename(id)}.jsonl`))
    .find((path) => existsSync(path));
}

export function readSessionId(configDirectory: string, pid: number, startedAt: number): string | undefined {
  try {
    const entry = asRecord(JSON.parse(readFileSync(join(configDirectory, 'sessions', `${pid}.json`), 'utf8')));
    // A killed agent leaves its entry behind, and pids are reused.
    return (asNumber(entry.startedAt) ?? startedAt) >= startedAt - 1000 ? asString(entry.sessionId) : undefined;
  } catch {
    return undefined;
  }
}
