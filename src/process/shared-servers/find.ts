// A server that the run started is below the run, and so is everything that other people's clients start through it.
import { findHeldChannels, listOpenFiles } from '../inspect.js';
import { hasRunVariable } from '../markers.js';
import { listAllProcesses, type ProcessInfo, withDescendants } from '../table.js';
import type { ServerContext } from './context.js';
import { findSharedTmuxProcesses } from './tmux.js';

const SESSION_SERVER_NAME = /^(screen|zellij|dtach|abduco|tmate|wezterm|emacs)\b/i;
const PM2_DAEMON_TITLE = /^PM2 v[\d.]+:/;

/** The servers among `context.owned` that somebody outside the run uses, with all in them that is not provably the run's. */
export function findSharedServerProcesses(context: ServerContext): ProcessInfo[] {
  return context.owned.flatMap((server) => findSparedProcesses(server, context));
}

function findSparedProcesses(server: ProcessInfo, context: ServerContext): ProcessInfo[] {
  if (/^tmux\b/.test(server.name)) {
    const roots = findSharedTmuxProcesses(server, context);
    return roots.length > 0 ? [server, ...withDescendants(roots, context.owned)] : [];
  }
  const isShared = PM2_DAEMON_TITLE.test(server.argv.join(' '))
    ? hasExternalApplication(server, context)
    : SESSION_SERVER_NAME.test(server.name) && hasExternalClient(server, context);
  return isShared ? withDescendants([server], context.owned) : [];
}

/** pm2 gives an application its client's environment: directly, or in cluster mode as JSON in `pm2_env`. */
function hasExternalApplication(daemon: ProcessInfo, { runId, owned, environment }: ServerContext): boolean {
  return owned.some(({ pid, ppid }) => {
    if (ppid !== daemon.pid) return false;
    const variables = environment(pid);
    return variables.pm2_env ? !variables.pm2_env.includes(runId) : !hasRunVariable(runId, variables);
  });
}

/** A client outside the run is connected to the server's socket or, as with screen, has passed it its terminal. */
function hasExternalClient(server: ProcessInfo, { owned }: ServerContext): boolean {
  const ownedPids = new Set(owned.map(({ pid }) => pid));
  const program = SESSION_SERVER_NAME.exec(server.name)?.[0].toLowerCase() ?? '';
  const clientPids = listAllProcesses()
    .filter(({ pid, name }) => !ownedPids.has(pid) && name.toLowerCase().startsWith(program))
    .map(({ pid }) => pid);
  if (clientPids.length === 0) return false;
  const terminals = new Set(
    listOpenFiles(server.pid).flatMap(({ fd, target }) =>
      fd > 2 && /^\/dev\/(pts\/|tty.)/.test(target) ? target : [],
    ),
  );
  return (
    clientPids.some((pid) => listOpenFiles(pid, [0]).some(({ target }) => terminals.has(target))) ||
    findHeldChannels(server.pid, clientPids).some(({ kind }) => kind === 'socket')
  );
}
