import { readdirSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Environment, LiveAgent } from '../agent.js';
import { findOption } from '../command-line.js';
import { isSoleAgent, readProcessList, tryRead } from '../live-processes.js';
import { parseCommand } from './invocation.js';

const SESSION_FILE_PREFIX = 'PI_SESSION_FILE=';

const getAgentDirectory = (env: Environment): string =>
  env.PI_CODING_AGENT_DIR || join(env.HOME || homedir(), '.pi', 'agent');

export const getSessionDirectories = (env: Environment): string[] => [
  env.PI_CODING_AGENT_SESSION_DIR || join(getAgentDirectory(env), 'sessions'),
];

/**
 * pi neither holds its file open nor records its pid. The file is identified by the session id, by the environment of
 * a running command, or by being the project's only file written since `startedAt` while no other pi runs there.
 */
export function findSessionFile(live: LiveAgent): string | undefined {
  const { sessionId, startedAt, cwd } = live;
  const { directory, isShared } = getProjectSessionDirectory(live);
  const paths = (tryRead(() => readdirSync(directory)) ?? []).map((name) => join(directory, name));
  if (sessionId !== undefined) return paths.find((path) => path.endsWith(`_${sessionId}.jsonl`));
  const recentPaths = paths.filter((path) => (tryRead(() => statSync(path).mtimeMs) ?? 0) >= startedAt);
  // The processes of a script are not inspected on every search.
  if (recentPaths.length === 0 && !parseCommand(live.argv)) return undefined;
  const isSole = isSoleAgent(live, cwd, (argv, processCwd) => parseCommand(argv) && (isShared ? cwd : processCwd));
  return findExportedFile(live) ?? (isSole && recentPaths.length === 1 ? recentPaths[0] : undefined);
}

/** `isShared`: the directory also receives the sessions of other projects. */
function getProjectSessionDirectory({ argv, env, cwd }: LiveAgent): { directory: string; isShared: boolean } {
  const getValue = (name: string): string | undefined => findOption(parseCommand(argv)?.args ?? [], name)?.values[0];
  const sharedDirectory = getValue('--session-dir') ?? env.PI_CODING_AGENT_SESSION_DIR;
  if (sharedDirectory) return { directory: resolve(cwd, sharedDirectory), isShared: true };
  const projectName = `--${cwd.slice(1).replaceAll(/[/\\:]/g, '-')}--`;
  const agentDirectory = getValue('--agent-dir') ?? getAgentDirectory(env);
  return { directory: resolve(cwd, agentDirectory, 'sessions', projectName), isShared: false };
}

/** A value that `env` has too was inherited from another pi. */
const findExportedFile = ({ pids, env }: LiveAgent): string | undefined =>
  pids
    .values()
    .flatMap((pid) => readProcessList(pid, 'environ').filter((entry) => entry.startsWith(SESSION_FILE_PREFIX)))
    .map((entry) => entry.slice(SESSION_FILE_PREFIX.length))
    .find((path) => path !== '' && path !== env.PI_SESSION_FILE);
