import { statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { StopEvent } from '../agents/hook-adapter.js';
import type { Session } from '../analysis/session/state.js';
import { getLastTurn } from '../analysis/session/turns.js';
import { SHELL_RULE_IDS } from '../core/findings.js';
import { resolveLimits } from '../core/limits.js';
import { createFileTail } from '../input/file-tail.js';
import { createFramer } from '../input/framer.js';
import { getSharedPartialParser } from '../monitor/partial-parser.js';
import { createTranscript } from '../monitor/saved-log/transcript.js';

/** A larger transcript could not be read within the hook's timeout on a slow machine. */
const MAX_TRANSCRIPT_BYTES = 256 * 2 ** 20;
const FLUSH_TIMEOUT_MS = 1000;
const POLL_INTERVAL_MS = 25;

/**
 * Reads the session from its transcript. Agents write it asynchronously, so this waits up to `FLUSH_TIMEOUT_MS` for
 * `message`.
 */
export async function readSessionAtStop({
  transcriptPath: path = '',
  message,
}: StopEvent): Promise<Session | undefined> {
  if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) > MAX_TRANSCRIPT_BYTES) return undefined;
  const transcript = createTranscript({ limits: resolveLimits(), disable: SHELL_RULE_IDS, keepsPastCommands: true });
  const getSession = (): Session | undefined => transcript.trackers.at(-1)?.session;
  const { onRecord, onSkip } = transcript;
  const framer = createFramer({ onRecord, onSkip }, getSharedPartialParser());
  const tail = createFileTail(path, { onData: (chunk) => framer.push(chunk), onReset() {} });
  const hasFinalMessage = (session = getSession()): boolean => {
    const text = session && getLastTurn(session)?.text?.trim();
    return text !== undefined && (message?.trim().endsWith(text) ?? true);
  };
  tail.poll();
  for (let waitedMs = 0; !hasFinalMessage() && waitedMs < FLUSH_TIMEOUT_MS; waitedMs += POLL_INTERVAL_MS) {
    await sleep(POLL_INTERVAL_MS);
    tail.poll();
  }
  framer.end();
  return getSession();
}
