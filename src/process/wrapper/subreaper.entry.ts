// The agent's parent. It has no other children, so as a subreaper its descendants are exactly the agent's processes.
import { closeSync } from 'node:fs';
import { StartError } from '../launch.js';
import { type OwnedProcess, spawnOwnedProcess } from '../owned-process.js';
import { loadSyscalls } from '../syscalls.js';
import { getKeepPatterns, runCleanup } from './cleanup.js';
import {
  type CleanupPolicy,
  RELAYED_SIGNALS,
  type StartRequest,
  type SubreaperEvent,
  type SubreaperRequest,
} from './protocol.js';

// So that the agent's `pkill node` does not match this process.
process.title = 'stuckwatch-keep';
for (const signal of RELAYED_SIGNALS) process.on(signal, () => {});
loadSyscalls();

let ownedProcess: Promise<OwnedProcess | undefined> | undefined;
let cleanupPolicy: CleanupPolicy | undefined;

process.on('message', (request: SubreaperRequest) => {
  // A request can arrive although the parent process died while this one was loading.
  if (!process.connected) return;
  cleanupPolicy = request.type === 'start' ? request.cleanupPolicy : undefined;
  if (request.type === 'start') ownedProcess = startCommand(request);
  if (request.type === 'exit') process.disconnect?.();
});

process.on('disconnect', async () => {
  const owned = await ownedProcess;
  if (owned && cleanupPolicy) await runCleanup(owned.ownership, cleanupPolicy);
  owned?.child.unref();
});

async function startCommand(request: StartRequest): Promise<OwnedProcess | undefined> {
  try {
    const owned = await spawnOwnedProcess({
      ...request,
      keep: getKeepPatterns(request.cleanupPolicy),
      onReap: (zombie) => sendEvent({ type: 'reaped', zombie }),
    });
    // The agent stays in the caller's process group to get terminal signals. This process leaves it to survive a group
    // SIGKILL.
    loadSyscalls()?.setsid();
    sendEvent({ type: 'started', ownership: owned.ownership });
    void owned.exited.then((status) => sendEvent({ type: 'exited', status }));
    return owned;
  } catch (error) {
    const status = error instanceof StartError ? error.status : undefined;
    sendEvent({ type: 'failed', message: (error as Error).message, status });
    return undefined;
  } finally {
    for (const fd of request.passedFds) closeSync(fd);
  }
}

function sendEvent(event: SubreaperEvent): void {
  // If the parent process has exited, the `disconnect` handler runs the cleanup.
  process.send?.(event, undefined, undefined, () => {});
}
