import { signalProcess } from '../stop.js';
import { createOwnedTree, type OwnershipRecord } from '../tree.js';
import type { CleanupPolicy } from './protocol.js';

export const getKeepPatterns = (policy: CleanupPolicy): RegExp[] =>
  policy.keep.map(({ source, flags }) => new RegExp(source, flags));

/**
 * Runs when the parent process dies. If `policy.terminateTree` is set, terminates all owned processes; otherwise sends
 * SIGKILL to the root only.
 */
export async function runCleanup(ownership: OwnershipRecord, policy: CleanupPolicy): Promise<void> {
  if (policy.terminateTree) await createOwnedTree(ownership, getKeepPatterns(policy)).terminateTree(policy.graceMs);
  else signalProcess(ownership.root, 'SIGKILL');
}
