import { spawnSync } from 'node:child_process';
import { hasProcfs, listProc } from '../procfs.js';
import { getIdentityKey, type ProcessInfo } from '../table.js';
import type { ServerContext } from './context.js';

interface TmuxSession {
  /** As in the last field of the variable `TMUX`. The first session of a server has id `0`. */
  id: string;
  name: string;
  wasAttached: boolean;
  clientPids: number[];
}

const QUERY_TIMEOUT_MS = 2000;
const NEW_SESSION_NAME = /\bnew(?:-session)?(?: +[^\s;&|]+){0,12}? +-[A-Za-z]{0,6}s *["']?([^\s"';&|]+)/g;

/**
 * The processes of the sessions of `server` that are not provably the run's.
 *
 * Every pane inherits the server's markers, and tmux does not record which client created a session. A session is the
 * run's if it is the one that started the server or a command of the run names it, and no other client has attached.
 */
export function findSharedTmuxProcesses(server: ProcessInfo, context: ServerContext): ProcessInfo[] {
  const members = context.owned.flatMap((entry) => {
    const [, socket, pid, sessionId] = /^(.+),(\d+),(\d+)$/s.exec(context.environment(entry.pid).TMUX ?? '') ?? [];
    return socket && sessionId && Number(pid) === server.pid ? [{ entry, socket, sessionId }] : [];
  });
  const [first] = members;
  if (!first) return [];
  const panes = context.owned.filter(({ ppid }) => ppid === server.pid);
  const sessions =
    getSessions(server, first.socket, panes) ??
    members.map(({ sessionId }): TmuxSession => ({ id: sessionId, name: '', wasAttached: false, clientPids: [] }));

  const ownedPids = new Set(context.owned.map(({ pid }) => pid));
  const startedEmpty = server.argv.some((word) => /^start(-server)?$/.test(word)) && !server.argv.some(isNewSession);
  const names = new Set(
    context
      .getCommands()
      .filter((command) => command.includes('tmux'))
      .flatMap((command) => Array.from(command.matchAll(NEW_SESSION_NAME), ([, name]) => name)),
  );
  const isOwnSession = ({ id, name, wasAttached, clientPids }: TmuxSession): boolean =>
    ((id === '0' && !startedEmpty) || names.has(name)) &&
    (clientPids.length > 0 ? clientPids.every((pid) => ownedPids.has(pid)) : !wasAttached);
  if (sessions.every(isOwnSession)) return [];

  const ownIds = new Set(sessions.filter(isOwnSession).map(({ id }) => id));
  const ownProcesses = new Set(members.filter(({ sessionId }) => ownIds.has(sessionId)).map(({ entry }) => entry));
  const candidates = new Set([...panes, ...members.map(({ entry }) => entry)]);
  return [...candidates.difference(ownProcesses)];
}

const isNewSession = (word: string): boolean => /^new(-session)?$/.test(word);

const lastQueries = new Map<number, { key: string; sessions: TmuxSession[] | undefined }>();

/** Cached until the server's panes or descriptors change, as every sample of the process tree calls this. */
function getSessions(server: ProcessInfo, socket: string, panes: ProcessInfo[]): TmuxSession[] | undefined {
  const key = [...[server, ...panes].map(getIdentityKey), ...listProc(`${server.pid}/fd`), server.cpuMs].join();
  const last = lastQueries.get(server.pid);
  if (last?.key === key && hasProcfs()) return last.sessions;
  const sessions = querySessions(server, socket);
  lastQueries.set(server.pid, { key, sessions });
  return sessions;
}

/** `undefined` if the server does not answer within `QUERY_TIMEOUT_MS`, or `socket` is no longer its own. */
function querySessions(server: ProcessInfo, socket: string): TmuxSession[] | undefined {
  const sessionFormat = 'session #{pid} #{session_id} #{?session_last_attached,1,0} #{session_name}';
  const { stdout, status } = spawnSync(
    // A client must have the server's protocol version.
    hasProcfs() ? `/proc/${server.pid}/exe` : 'tmux',
    [
      '-S',
      socket,
      'list-sessions',
      '-F',
      sessionFormat,
      ';',
      'list-clients',
      '-F',
      'client #{session_id} #{client_pid}',
    ],
    {
      argv0: 'tmux',
      cwd: hasProcfs() ? `/proc/${server.pid}/cwd` : undefined,
      encoding: 'utf8',
      stdio: ['ignore', 'pipe', 'ignore'],
      timeout: QUERY_TIMEOUT_MS,
      killSignal: 'SIGKILL',
    },
  );
  if (status !== 0) return undefined;
  const clients = [...stdout.matchAll(/^client \$(\d+) (\d+)$/gm)];
  const sessions = [...stdout.matchAll(/^session (\d+) \$(\d+) ([01]) (.*)$/gm)]
    .filter(([, pid]) => Number(pid) === server.pid)
    .map(([, , id = '', attached, name = '']) => ({
      id,
      name,
      wasAttached: attached === '1',
      clientPids: clients.filter(([, sessionId]) => sessionId === id).map(([, , pid]) => Number(pid)),
    }));
  return sessions.length > 0 ? sessions : undefined;
}
