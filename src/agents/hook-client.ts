// Runs inside an agent that has plugins instead of hook commands.
import { exec } from 'node:child_process';
import { HOOK_TIMEOUT_SECONDS } from './hook-adapter.js';

/** Sends `payload` to `hookCommand`. Returns the `reason` of its response, or `undefined` if it has none or fails. */
export async function requestHookReason(hookCommand: string, payload: object): Promise<string | undefined> {
  try {
    const response = await new Promise<string>((resolve) => {
      const { stdin } = exec(hookCommand, { timeout: HOOK_TIMEOUT_SECONDS * 1000 }, (_, stdout) => resolve(stdout));
      stdin?.on('error', () => {}).end(JSON.stringify(payload));
    });
    return response ? JSON.parse(response).reason : undefined;
  } catch {
    return undefined;
  }
}
