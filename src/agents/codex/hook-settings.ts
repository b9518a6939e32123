import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Environment } from '../agent.js';
import { createHookEntry, type HookSettings } from '../hook-adapter.js';

export const getCodexHome = (env: Environment): string => env.CODEX_HOME || join(env.HOME || homedir(), '.codex');

/** Codex gives a server only a few variables, and these two select the state directory. */
export const MCP_SERVER_OPTIONS = { env_vars: ['STUCKWATCH_HOME', 'XDG_STATE_HOME'] };

export const hookSettings: HookSettings = {
  getFiles: (project, env) => ({
    project: join(project, '.codex', 'hooks.json'),
    user: join(getCodexHome(env), 'hooks.json'),
  }),
  // Codex has no variable for the project directory, and runs a hook in the session's working directory.
  getProjectDirectoryExpression: (project) =>
    existsSync(join(project, '.git')) ? '"$(git rev-parse --show-toplevel)"' : undefined,
  createEntries: (command) => ({ PreToolUse: createHookEntry(command, 'Bash'), Stop: createHookEntry(command) }),
  locateMcpServers: ({ hooksFile }) => ({
    file: join(dirname(hooksFile), 'config.toml'),
    format: 'toml',
    memberPath: ['mcp_servers'],
    serverOptions: MCP_SERVER_OPTIONS,
  }),
  userInstruction:
    'Codex silently skips a hook until you trust it. Start `codex` and review the hooks when it asks, or with /hooks.',
};
