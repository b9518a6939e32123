import { dirname } from 'node:path';
import type { HookSettings } from '../agents/hook-adapter.js';
import { UsageError } from '../core/usage-error.js';
import { readSettings, removeDirectoryIfEmpty, writeSettings } from '../storage/settings-file.js';
import { getPersistentCommand } from './hook-command.js';
import { editMcpServer } from './mcp-install.js';
import { addHooks, removeHooks } from './settings-text.js';

export const SCOPES = ['project', 'local', 'user'] as const;
export type Scope = (typeof SCOPES)[number];

const MCP_NOTICE =
  "Its tools are not pre-approved. start_job runs commands outside the agent's shell permissions and sandbox.";

export interface InstallRequest {
  agent: { title: string; settings: HookSettings };
  scope: Scope;
  project: string;
  uninstall: boolean;
  /** Also registers the MCP server. `uninstall` removes it either way. */
  mcp?: boolean | undefined;
}

/** A pending change to one settings file, which `apply` writes. */
export interface InstallPlan {
  title: string;
  subject: 'hooks' | 'MCP server';
  file: string;
  hasChanges: boolean;
  /** The entries that are merged into the file. */
  entries: object;
  notices: string[];
  apply(): void;
}

export function planInstall({
  agent: { title, settings },
  scope,
  project,
  uninstall,
  mcp,
}: InstallRequest): InstallPlan[] {
  const files = settings.getFiles(project, process.env);
  const file = files[scope];
  if (file === undefined) throw new UsageError(`${title} has no ${scope} settings; use --scope project or user`);
  const isShared = scope === 'project' && file !== files.user;
  const cli = getPersistentCommand(
    isShared ? { project, expression: settings.getProjectDirectoryExpression(project) } : undefined,
  );
  const entries = settings.createEntries(`${cli.command} hook`);
  // A project's settings directory is removed with its last file.
  const removableDirectory = file === files.user ? undefined : dirname(file);
  const disablingSetting = settings.findDisablingSetting?.(project, process.env);
  const notices = [
    disablingSetting && `The hooks will not run: ${disablingSetting} switches them off.`,
    isShared &&
      !cli.isPortable &&
      'The hook names paths on this machine. To share it through git, add stuckwatch to the project (`npm install -D stuckwatch`) or install it globally, and run this again.',
    settings.userInstruction,
  ];
  const hookEdit = planEdit(file, removableDirectory, (text) =>
    uninstall ? text && removeHooks(text, settings.allowsComments) : addHooks(text, entries, settings.allowsComments),
  );
  const hookPlan: InstallPlan = {
    ...hookEdit,
    title,
    subject: 'hooks',
    entries,
    notices: uninstall ? [] : notices.filter((notice) => typeof notice === 'string'),
    apply() {
      if (!uninstall) cli.prepare?.();
      hookEdit.apply();
    },
  };
  if (!mcp && !uninstall) return [hookPlan];

  const location = settings.locateMcpServers?.({ scope, project, hooksFile: file, env: process.env });
  if (!uninstall && !location) throw new UsageError(`--mcp: the server cannot be installed for ${title}`);
  if (!uninstall && cli.prepare)
    throw new UsageError(
      '--mcp needs a permanent installation of stuckwatch, and this one is in a temporary package cache',
    );
  if (!location) return [hookPlan];
  const server = { command: 'sh', args: ['-c', `exec ${cli.command} mcp`], ...location.serverOptions };
  const mcpEdit = planEdit(location.file, removableDirectory, (text) =>
    editMcpServer(text, location, uninstall ? undefined : server),
  );
  if (uninstall && !mcpEdit.hasChanges) return [hookPlan];
  return [
    hookPlan,
    { ...mcpEdit, title, subject: 'MCP server', entries: server, notices: uninstall ? [] : [MCP_NOTICE] },
  ];
}

/** Throws at once if `edit` rejects the file. `apply` reads the file again, because two plans can edit the same one. */
function planEdit(
  file: string,
  removableDirectory: string | undefined,
  edit: (text: string | undefined) => string | undefined,
): Pick<InstallPlan, 'file' | 'hasChanges' | 'apply'> {
  const computeChange = (): { text: string | undefined } | undefined => {
    try {
      const oldText = readSettings(file);
      const text = edit(oldText);
      return text === oldText ? undefined : { text };
    } catch (error) {
      throw new UsageError(`${file}: ${(error as Error).message.split('\n')[0]}; nothing was changed`);
    }
  };
  return {
    file,
    hasChanges: computeChange() !== undefined,
    apply() {
      const change = computeChange();
      if (!change) return;
      writeSettings(file, change.text);
      if (change.text === undefined && dirname(file) === removableDirectory) removeDirectoryIfEmpty(removableDirectory);
    },
  };
}
