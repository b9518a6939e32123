import { globSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import type { Environment, LiveAgent } from '../agent.js';
import { findOption } from '../command-line.js';
import { tryRead } from '../live-processes.js';
import { formatStorePath, listStoredSessions } from '../session-store.js';
import { parseCommand } from './invocation.js';
import { STORE_NAME, store } from './store.js';

export function getStateDirectory({ env, argv = [], cwd = '.' }: Pick<LiveAgent, 'env'> & Partial<LiveAgent>): string {
  const args = parseCommand(argv)?.args ?? [];
  const profile = findOption(args, '--profile')?.values[0] ?? (findOption(args, '--dev') ? 'dev' : 'default');
  const home = env.OPENCLAW_HOME || env.HOME || homedir();
  const defaultDirectory = join(home, profile === 'default' ? '.openclaw' : `.openclaw-${profile}`);
  return resolve(cwd, findOption(args, '--state-dir')?.values[0] ?? (env.OPENCLAW_STATE_DIR || defaultDirectory));
}

/** The rest of an agent's directory holds its credentials and workspaces, and is not searched. */
export function getSessionDirectories(env: Environment): string[] {
  const directory = join(getStateDirectory({ env }), 'agents');
  const names = new Set(['main', ...globSync('*', { cwd: directory })]);
  return [...names].flatMap((name) => [join(directory, name, 'sessions'), join(directory, name, 'agent', STORE_NAME)]);
}

/**
 * A local run is the only writer of the store that it holds open. Up to 2026.7 the sessions are files, and a run holds
 * the lock file of its session open.
 */
export function findSessionFile(live: LiveAgent): string | undefined {
  const { argv, sessionId, startedAt } = live;
  const command = parseCommand(argv);
  if (command?.mode === 'remote' && argv[0] !== 'openclaw-agent') return undefined;
  const openFiles = live.listOpenFiles();
  const lockFile = openFiles.find((path) => /\/agents\/[^/]+\/sessions\/[^/]+\.jsonl\.lock$/.test(path));
  if (lockFile) return lockFile.slice(0, -'.lock'.length);
  const storePaths = new Set(openFiles.filter((path) => basename(path) === STORE_NAME));
  if (command && sessionId !== undefined) {
    const cwd = join(getStateDirectory(live), 'agents');
    for (const path of globSync(`*/agent/${STORE_NAME}`, { cwd })) storePaths.add(join(cwd, path));
    const file = globSync('*/sessions/*.jsonl', { cwd }).find((path) => basename(path, '.jsonl') === sessionId);
    if (file && storePaths.size === 0) return join(cwd, file);
  }
  const [path, ...others] = [...storePaths].flatMap((storePath) =>
    (tryRead(() => listStoredSessions(store, storePath, startedAt)) ?? [])
      .filter(({ id }) => id === (sessionId ?? id))
      .map(({ id }) => formatStorePath(storePath, id)),
  );
  return others.length === 0 ? path : undefined;
}
