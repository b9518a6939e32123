import { copyFileSync, mkdirSync, realpathSync, renameSync } from 'node:fs';
import { basename, delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { quoteShellWord } from '../core/shell-quote.js';
import { getStateHome } from '../storage/state-home.js';
import { HOOK_BUNDLES } from './hook.js';

export const CLI_PATH = fileURLToPath(new URL('./cli.cjs', import.meta.url));

/** Matches the evictable package caches of npx, pnpm dlx, bunx and yarn dlx. */
const TEMPORARY_CACHE = /[\\/](?:_npx|dlx(?:-\w+)?|bunx-[^\\/]+)[\\/]/;
const PROJECT_CLI_PATH = 'node_modules/stuckwatch/dist/cli.cjs';

export interface PersistentCommand {
  /** The shell command that starts the CLI, without a subcommand. */
  command: string;
  /** True if `command` contains no machine-specific path. */
  isPortable: boolean;
  /** Set if the package is in a temporary cache. Copies the files of the hook, and no others, to where `command` expects them. */
  prepare?(): void;
}

/** Returns a command that stays valid in a settings file. `shared` is set if the file belongs to a project. */
export function getPersistentCommand(shared?: { project: string; expression: string | undefined }): PersistentCommand {
  if (shared?.expression && isRunningCli(join(shared.project, PROJECT_CLI_PATH))) {
    return { command: `node ${shared.expression}/${PROJECT_CLI_PATH}`, isPortable: true };
  }
  // npm adds `node_modules` directories to PATH only while it runs a command.
  const persistentPathEntries = (process.env.PATH ?? '')
    .split(delimiter)
    .filter((directory) => !directory.includes('node_modules'));
  if (shared && persistentPathEntries.some((directory) => isRunningCli(join(directory, 'stuckwatch')))) {
    return { command: 'stuckwatch', isPortable: true };
  }
  // A Node upgrade can remove the directory of `process.execPath`.
  const node = `"$(command -v ${quoteShellWord(process.execPath)} || echo node)"`;
  if (!TEMPORARY_CACHE.test(CLI_PATH)) return { command: `${node} ${quoteShellWord(CLI_PATH)}`, isPortable: false };
  const copyDirectory = join(getStateHome(), 'hook', 'dist');
  const command = `${node} ${quoteShellWord(join(copyDirectory, 'cli.cjs'))}`;
  return { command, isPortable: false, prepare: () => copyHookFiles(copyDirectory) };
}

function isRunningCli(path: string): boolean {
  try {
    return realpathSync(path) === realpathSync(CLI_PATH);
  } catch {
    return false;
  }
}

/** Copies every file that the hook loads. Each is replaced atomically, because a hook may be starting. */
function copyHookFiles(target: string): void {
  mkdirSync(target, { recursive: true, mode: 0o700 });
  for (const name of [...Object.values(HOOK_BUNDLES), basename(CLI_PATH)]) {
    const tempPath = join(target, `${name}.${process.pid}`);
    copyFileSync(join(dirname(CLI_PATH), name), tempPath);
    renameSync(tempPath, join(target, name));
  }
}
