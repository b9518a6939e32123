import type { ChildProcess } from 'node:child_process';
import { StartError } from '../launch.js';
import type { ExitStatus } from '../owned-process.js';
import { isAlive, readProcess, type Zombie } from '../table.js';
import { createOwnedTree, type OwnershipRecord } from '../tree.js';
import { waitForOrphanExit } from './orphan-exit.js';
import type { StartRequest, SubreaperEvent, SubreaperRequest } from './protocol.js';
import { startWatchdog } from './watchdog.js';

export interface SubreaperClient {
  ownership: OwnershipRecord;
  exited: Promise<ExitStatus>;
  /** The orphans that the subreaper has reaped since the last call. */
  takeReaped(): Zombie[];
  /** Requests that the subreaper exit without signalling any process, and waits for its exit. */
  close(): Promise<void>;
}

const EXIT_TIMEOUT_MS = 10_000;
const MAX_REAPED_COUNT = 1000;

/** Starts the agent through `subreaper`, and falls back to a watchdog if `subreaper` is killed. */
export async function spawnViaSubreaper(subreaper: ChildProcess, request: StartRequest): Promise<SubreaperClient> {
  const sendRequest = (message: SubreaperRequest): unknown => subreaper.connected && subreaper.send(message, () => {});
  const subreaperExited = new Promise<void>((resolve) =>
    subreaper.once('exit', () => resolve()).once('error', () => resolve()),
  );
  // Unlike `exit`, this comes after the last message.
  const disconnected = new Promise<void>((resolve) =>
    subreaper.connected ? subreaper.once('disconnect', resolve) : resolve(),
  );
  const waitForEvent = <Type extends SubreaperEvent['type']>(
    ...types: Type[]
  ): Promise<Extract<SubreaperEvent, { type: Type }> | undefined> =>
    new Promise((resolve) => {
      subreaper.on(
        'message',
        (event: Extract<SubreaperEvent, { type: Type }>) => types.includes(event.type) && resolve(event),
      );
      void disconnected.then(() => resolve(undefined));
    });

  const reaped: Zombie[] = [];
  subreaper.on('message', (event: SubreaperEvent) => {
    if (event.type === 'reaped' && reaped.length < MAX_REAPED_COUNT) reaped.push(event.zombie);
  });
  const [startEvent, exitEvent] = [waitForEvent('started', 'failed'), waitForEvent('exited')];
  sendRequest(request);
  const event = await startEvent;
  if (event?.type !== 'started') {
    sendRequest({ type: 'exit' });
    if (event?.status) throw new StartError(event.message, event.status);
    // The subreaper may already have started the command, which would then be unsupervised.
    const root = { pid: 0, startTime: readProcess(process.pid)?.startTime ?? 0 };
    await createOwnedTree({ runId: request.runId, root, argv: request.argv }, []).terminateTree(
      request.cleanupPolicy.graceMs,
    );
    throw new Error(event?.message ?? 'the subreaper process exited while starting the command');
  }

  const { ownership } = event;
  const closeController = new AbortController();
  // Without the native binding the subreaper cannot leave the process group, and would be killed with it.
  let stopWatchdog = ownership.subreaper ? undefined : startWatchdog(ownership, request.cleanupPolicy);
  if (stopWatchdog) sendRequest({ type: 'disable-cleanup' });
  void disconnected.then(() => {
    if (!closeController.signal.aborted) stopWatchdog ??= startWatchdog(ownership, request.cleanupPolicy);
  });
  const exited = exitEvent.then((event) => event?.status ?? waitForOrphanExit(ownership.root, closeController.signal));
  return {
    ownership,
    exited,
    takeReaped: () => reaped.splice(0),
    async close() {
      const killTimer = setTimeout(() => subreaper.kill('SIGKILL'), EXIT_TIMEOUT_MS);
      // The exit status of an agent that was just terminated is still in transit.
      if (!isAlive(ownership.root)) await exitEvent;
      closeController.abort();
      stopWatchdog?.();
      sendRequest({ type: 'exit' });
      if (subreaper.exitCode === null && subreaper.signalCode === null) await subreaperExited;
      clearTimeout(killTimer);
    },
  };
}
