import { constants } from 'node:os';
import { createInterface } from 'node:readline';
import { signalProcess } from '../stop.js';
import { type ProcessIdentity, readProcess } from '../table.js';
import { startShell } from './helper.js';
import { getLaunchState } from './inherited.js';
import { RELAYED_SIGNALS } from './protocol.js';

export interface SignalRelay {
  /** Sets the target, and forwards the signals received while it was starting. */
  setTarget(agent: ProcessIdentity): void;
  /** Removes the handlers. Signals that were never forwarded are raised again. */
  close(): void;
}

/** Handles this process's signals and forwards each to the agent, unless the agent received it through its group. */
export function relaySignals(onSignal: (signal: NodeJS.Signals) => void): SignalRelay {
  const groupSignalDetector = startGroupSignalDetector();
  const pendingSignals: NodeJS.Signals[] = [];
  let agent: ProcessIdentity | undefined;

  async function relaySignal(signal: NodeJS.Signals): Promise<void> {
    // Under nohup, SIGHUP does not stop the run, but the agent may have a handler for it.
    if (!getLaunchState().ignoredSignals.includes(constants.signals[signal])) onSignal(signal);
    const target = agent;
    if (!target) pendingSignals.push(signal);
    const wasSentToGroup = await groupSignalDetector.hasReceived(signal);
    if (!target || (wasSentToGroup && readProcess(target.pid)?.pgid === readProcess(process.pid)?.pgid)) return;
    signalProcess(target, signal);
  }

  for (const signal of RELAYED_SIGNALS) process.on(signal, relaySignal);
  return {
    setTarget(started) {
      agent = started;
      for (const signal of pendingSignals.splice(0)) signalProcess(started, signal);
    },
    close() {
      for (const signal of RELAYED_SIGNALS) process.off(signal, relaySignal);
      groupSignalDetector.close();
      for (const signal of pendingSignals.splice(0)) process.kill(process.pid, signal);
    },
  };
}

const ECHO_TIMEOUT_MS = 1000;

/**
 * A signal to the process group, such as Ctrl-C, reaches the agent directly, and Node does not expose how a signal was
 * addressed. A shell in this group prints each signal that it receives and echoes each input line, so a group signal is
 * printed before the echo.
 */
function startGroupSignalDetector(): { hasReceived(signal: NodeJS.Signals): Promise<boolean>; close(): void } {
  const traps = RELAYED_SIGNALS.map((signal) => `trap 'echo ${signal}; hit=1' ${signal.slice(3)}`);
  const script = `${traps.join('\n')}\nwhile hit=; read -r _ && echo || [ "$hit" ]; do :; done`;
  const shell = startShell(script, { stdio: ['pipe', 'pipe', 'ignore'] });
  const receivedAt = new Map<string, number>();
  const pendingResolvers: (() => void)[] = [];
  const lines = shell.stdout && createInterface(shell.stdout);
  lines?.on('line', (line) => (line ? receivedAt.set(line, performance.now()) : pendingResolvers.shift()?.()));
  lines?.on('close', () => {
    for (const resolve of pendingResolvers) resolve();
  });
  return {
    async hasReceived(signal) {
      // An older entry is for a signal that reached only the shell, as from `pkill sh`.
      const minReceivedAt = performance.now() - ECHO_TIMEOUT_MS;
      if (shell.stdout?.readable) {
        await new Promise<void>((resolve) => {
          pendingResolvers.push(resolve);
          setTimeout(resolve, ECHO_TIMEOUT_MS).unref();
          shell.stdin?.write('\n');
        });
      }
      return (receivedAt.get(signal) ?? minReceivedAt) > minReceivedAt && receivedAt.delete(signal);
    },
    close() {
      shell.stdin?.destroy();
      shell.stdout?.destroy();
    },
  };
}
