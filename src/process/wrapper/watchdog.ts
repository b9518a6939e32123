import type { OwnershipRecord } from '../tree.js';
import { getHelperScriptPath, startShell } from './helper.js';
import type { CleanupPolicy } from './protocol.js';

/**
 * Fallback for a subreaper that has died or lacks the native binding: a shell in its own session that runs the cleanup
 * if its stdin closes without a line. Returns a function that stops it.
 */
export function startWatchdog(ownership: OwnershipRecord, policy: CleanupPolicy): () => void {
  const shell = startShell('read -r _ || exec "$STUCKWATCH_NODE" "$STUCKWATCH_SCRIPT"', {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
    env: {
      STUCKWATCH_NODE: process.execPath,
      STUCKWATCH_SCRIPT: getHelperScriptPath('watchdog.js'),
      // The arguments could be too long for one variable, and only matter to `keep` while the agent lives.
      STUCKWATCH_CLEANUP: JSON.stringify([{ ...ownership, argv: [], subreaper: undefined }, policy]),
    },
  });
  return () => shell.stdin?.end('\n');
}
