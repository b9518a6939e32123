import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { Environment, SessionRegistry } from '../process-adapter.js';
import { findSessionFile, getConfigDirectory, readSessionId } from './session-files.js';

/** The first version that is known to write `CONFIG/sessions/PID.json`. */
const MIN_REGISTRY_VERSION = '2.1.123';

/** The config directory of another process, or `undefined` if its environment is unreadable or names none. */
export const findConfigDirectory = (env: Environment): string | undefined =>
  env.CLAUDE_CONFIG_DIR || env.HOME ? getConfigDirectory(env) : undefined;

export const sessionRegistry: SessionRegistry = {
  // The path is CONFIG/projects/PROJECT/SESSION.jsonl.
  locate(sessionFile) {
    const projectsDirectory = dirname(dirname(sessionFile));
    if (basename(projectsDirectory) !== 'projects') return undefined;
    return { directory: dirname(projectsDirectory), sessionId: basename(sessionFile, '.jsonl') };
  },
  read(directory) {
    const sessions = new Map<number, string>();
    try {
      for (const name of readdirSync(join(directory, 'sessions')).filter((file) => /^\d+\.json$/.test(file))) {
        const pid = Number.parseInt(name, 10);
        const id = readSessionId(directory, pid, 0);
        if (id) sessions.set(pid, id);
      }
    } catch {
      // Old versions have no `sessions` directory.
    }
    return sessions;
  },
  isComplete: (directory, version = '') =>
    version.localeCompare(MIN_REGISTRY_VERSION, 'en', { numeric: true }) >= 0 &&
    existsSync(join(directory, 'sessions')),
  getSessionId({ pid, env, cwd = '/' }) {
    const directory = findConfigDirectory(env);
    return directory && readSessionId(resolve(cwd, directory), pid, 0);
  },
  ownsSessionFile({ pid, startedAt, env, cwd }, file) {
    // Both are unreadable if the process belongs to another user.
    if (cwd === undefined || findConfigDirectory(env) === undefined) return false;
    const ownFile = findSessionFile({ pids: [pid], argv: [], env, cwd, startedAt, listOpenFiles: () => [] });
    const [name, projectsDirectory] = [basename(file), dirname(dirname(file))];
    if (!ownFile || basename(ownFile) !== name || realpathSync(dirname(dirname(ownFile))) !== projectsDirectory)
      return false;
    // If several projects contain this file name, all but the project for `cwd` may be copies.
    const projects = readdirSync(projectsDirectory).filter((project) =>
      existsSync(join(projectsDirectory, project, name)),
    );
    return projects.length === 1 || basename(dirname(file)) === cwd.replace(/[^a-z\d]/gi, '-');
  },
};
