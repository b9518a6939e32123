import { constants } from 'node:os';
import type { ExitStatus } from '../owned-process.js';
import { loadSyscalls } from '../syscalls.js';

const STDERR_FLUSH_TIMEOUT_MS = 2000;

/**
 * Exits with the agent's status. A signal is raised after stderr is flushed, so drain stdout first. An unknown status
 * (`code` and `signal` both null) becomes 125.
 */
export function exitWithStatus({ code, signal }: ExitStatus): void {
  // The shell's convention, used as pid 1, which cannot be terminated by its own signal.
  process.exitCode = signal ? 128 + constants.signals[signal] : (code ?? 125);
  if (!signal) return;
  const timer = setTimeout(raiseSignal, STDERR_FLUSH_TIMEOUT_MS, signal);
  process.stderr.write('', () => {
    clearTimeout(timer);
    raiseSignal(signal);
  });
}

function raiseSignal(signal: NodeJS.Signals): void {
  // This process's core dump would overwrite the agent's.
  loadSyscalls()?.disableCoreDump();
  // Node makes a pipe non-blocking for all processes that share it, and restores it only on a normal exit.
  (process.stdout as { _handle?: { setBlocking?(on: boolean): void } })._handle?.setBlocking?.(true);
  // Adding and removing a listener restores the default action, also where Node has its own (PIPE, USR1).
  if (signal !== 'SIGKILL') process.on(signal, () => {}).removeAllListeners(signal);
  process.kill(process.pid, signal);
}
