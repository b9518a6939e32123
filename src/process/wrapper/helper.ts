import { type ChildProcess, type SpawnOptions, spawn } from 'node:child_process';
import { fileURLToPath } from 'node:url';

/** The path of a bundled `NAME.entry.ts`. */
export const getHelperScriptPath = (file: string): string => fileURLToPath(new URL(file, import.meta.url));

/** `process.env` without `NODE_*` variables, which are meant for the user's programs and slow or break a helper. */
export function getHelperEnvironment(): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('NODE_')));
}

/** Starts a small shell script whose failure is not fatal, and which does not keep this process alive. */
export function startShell(script: string, options: SpawnOptions): ChildProcess {
  // In argv, the script's text could match an agent's `pgrep -f`.
  const env = { ...getHelperEnvironment(), ...options.env, STUCKWATCH: script };
  const shell = spawn('/bin/sh', ['-c', 'eval "$STUCKWATCH"'], { ...options, env, cwd: '/' }).on('error', () => {});
  shell.stdin?.on('error', () => {});
  shell.unref();
  return shell;
}
