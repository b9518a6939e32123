import { writeFileSync } from 'node:fs';
import { asRecord, asString } from '../core/json.js';
import { loadCachedBundle } from '../storage/code-cache.js';
import { readPayload } from './read-payload.js';

/**
 * Each event loads only the code that it needs. `command` is `bundle.ts` without the Stop handling, `message` is the
 * classifier, which decides most Stop events, and `other` is `answer.ts`, which has no command prefilter.
 */
export const HOOK_BUNDLES = { command: 'hook-command.cjs', message: 'hook-message.cjs', other: 'hook-other.cjs' };

/** A message longer than this executes more of the classifier than a one-line message does. */
const LONG_MESSAGE_LENGTH = 500;

const getBundlePath = (file: string): string => `${import.meta.dirname}/${file}`;

/** Handles the event on stdin. On any error, prints nothing and leaves the exit code 0. */
export async function runHook(): Promise<void> {
  try {
    const payload = readPayload();
    const isStop = payload.stop_hook_active !== undefined;
    // A Stop that was already blocked once is always allowed.
    const mayBlock = isStop && payload.stop_hook_active !== true;
    const message = mayBlock ? asString(payload.last_assistant_message ?? payload.prompt_response) : undefined;
    if (message !== undefined && !(await isPassiveMessage(message))) return;
    const command = asString(asRecord(payload.tool_input).command);
    const file = command === undefined ? HOOK_BUNDLES.other : HOOK_BUNDLES.command;
    const { exports, saveCodeCache } = loadCachedBundle<typeof import('./bundle.js')>(
      getBundlePath(file),
      isStop ? 'stop' : 'event',
    );
    if (command !== undefined && !exports.mayHaveHazards(command)) return saveCodeCache(0);
    const response = await exports.handleHookEvent(payload, process.env, message);
    if (response) writeFileSync(1, `${JSON.stringify(response)}\n`);
    saveCodeCache(response ? 2 : 1);
  } catch (error) {
    if (process.env.STUCKWATCH_DEBUG) console.error('stuckwatch hook:', error);
  }
}

async function isPassiveMessage(message: string): Promise<boolean> {
  const { exports, saveCodeCache } = loadCachedBundle<typeof import('./message-bundle.js')>(
    getBundlePath(HOOK_BUNDLES.message),
    'stop',
  );
  const passive = await exports.isPassiveMessage(message);
  saveCodeCache(passive ? 2 : Number(message.length > LONG_MESSAGE_LENGTH));
  return passive;
}
