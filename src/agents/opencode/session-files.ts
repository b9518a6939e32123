import { globSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import type { Environment, LiveAgent } from '../agent.js';
import { findOption } from '../command-line.js';
import { isSoleAgent, type ProjectResolver, tryRead } from '../live-processes.js';
import { formatStorePath, openStore } from '../session-store.js';
import { parseCommand } from './invocation.js';
import { isHeadlessSession, store } from './store.js';

/** The rest of the data directory holds credentials, logs and snapshots, and is not searched. */
export function getSessionDirectories(env: Environment): string[] {
  const directory = join(env.XDG_DATA_HOME || join(env.HOME || homedir(), '.local', 'share'), 'opencode');
  // Each release channel has its own store.
  const names = env.OPENCODE_DB ? [env.OPENCODE_DB] : ['opencode.db', ...globSync('opencode-*.db', { cwd: directory })];
  return names.map((name) => resolve(directory, name));
}

const resolveProject: ProjectResolver = (argv, cwd) => {
  const command = parseCommand(argv);
  return command && resolve(cwd, findOption(command.args, '--dir')?.values[0] ?? '.');
};

/**
 * All processes share one store, which records no pid. Without `sessionId`, a session matches only if it is the
 * project's only session of `opencode run` that changed since `startedAt`, and no other OpenCode runs there.
 */
export function findSessionFile(live: LiveAgent): string | undefined {
  const { argv, cwd, env, sessionId, startedAt } = live;
  const command = parseCommand(argv);
  // The server that it attaches to runs the tools.
  if (command && findOption(command.args, '--attach')) return undefined;
  const openPath = live.listOpenFiles().find((file) => store.fileNamePattern.test(basename(file)));
  const path = openPath ?? (command && getSessionDirectories(env)[0]);
  if (!path) return undefined;
  if (sessionId !== undefined) return openPath && formatStorePath(openPath, sessionId);
  const project = resolveProject(argv, cwd) ?? cwd;
  const [id, ...others] = tryRead(() => listHeadlessSessions(path, project, startedAt)) ?? [];
  // Siblings are looked for only once there is a session, as that reads the whole process table.
  if (id === undefined || !isSoleAgent(live, project, resolveProject) || others.length > 0) return undefined;
  return formatStorePath(path, id);
}

function listHeadlessSessions(path: string, directory: string, since: number): string[] {
  using database = openStore(path);
  return database
    .prepare('SELECT id, permission FROM session WHERE parent_id IS NULL AND directory = ? AND time_updated >= ?')
    .all(directory, since)
    .flatMap(({ id, permission }) => (isHeadlessSession(permission) ? String(id) : []));
}
