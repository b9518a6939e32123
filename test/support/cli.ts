import { spawn } from 'node:child_process';
import { mkdtempSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const CLI = join(ROOT, 'dist/cli.cjs');
export const getFixturePath = (path: string) => join(ROOT, 'fixtures', path);

/** Creates a directory inside the test's temporary HOME, which is removed with it. */
export const createTempDirectory = () => realpathSync(mkdtempSync(join(process.env.HOME as string, 'tmp-')));

export interface CliResult {
  code: number | null;
  signal: NodeJS.Signals | null;
  stdout: string;
  stderr: string;
}

interface CliOptions {
  input?: string | Buffer;
  keepStdinOpen?: boolean;
  cwd?: string;
  env?: NodeJS.ProcessEnv;
}

/** Starts the built CLI. `output` accumulates while it runs. */
export function startCli(args: string[], { input, keepStdinOpen, cwd, env }: CliOptions = {}) {
  const child = spawn(CLI, args, { cwd, env: { ...process.env, ...env } });
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
  child.stdin.on('error', () => {})[keepStdinOpen ? 'write' : 'end'](input ?? '');
  const done = new Promise<CliResult>((resolve, reject) => {
    child.on('error', reject).on('close', (code, signal) => resolve({ code, signal, ...output }));
  });
  return { child, output, done };
}

export const runCli = (args: string[], options?: CliOptions) => startCli(args, options).done;

/** Polls `condition` until it returns a truthy value. Throws after `timeoutMs`. */
export async function waitUntil<T>(condition: () => T | Promise<T>, timeoutMs = 30_000): Promise<NonNullable<T>> {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(25)) {
    const value = await condition();
    if (value) return value;
  }
  throw new Error(`condition was not true within ${timeoutMs} ms: ${condition}`);
}
