import { accessSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { UsageError } from '../../core/usage-error.js';
import { readSettings, writeSettings } from '../../storage/settings-file.js';

const REFRESH_INTERVAL_MS = 5000;
/** Events arrive in bursts, and while session state is being updated. */
const DEBOUNCE_MS = 100;

export interface MetricsFile {
  scheduleWrite(): void;
  /** Writes the final metrics. */
  close(): void;
}

/** Maintains `path` for node_exporter's textfile collector. Each write is atomic. */
export function openMetricsFile(
  path: string,
  render: (labels: Record<string, string>) => string,
  onError: (message: string) => void,
): MetricsFile {
  function writeMetrics(onFailure: (message: string) => void): void {
    try {
      // The directory is not created: no collector reads a missing directory, so the path is probably a typo.
      accessSync(dirname(path));
      // Throws unless `path` is absent or a regular file: the rename would otherwise replace /dev/null.
      readSettings(path);
      // The collector merges all files, and drops series that two of them share.
      writeSettings(path, render({ name: basename(path, '.prom') }));
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      onFailure(`--metrics-file: cannot write ${path} (${code ?? message})`);
    }
  }
  writeMetrics((message) => {
    throw new UsageError(message);
  });
  const timer = setInterval(writeMetrics, REFRESH_INTERVAL_MS, onError).unref();
  let debounceTimer: NodeJS.Timeout | undefined;
  return {
    scheduleWrite() {
      debounceTimer ??= setTimeout(() => {
        debounceTimer = undefined;
        writeMetrics(onError);
      }, DEBOUNCE_MS).unref();
    },
    close() {
      clearInterval(timer);
      clearTimeout(debounceTimer);
      writeMetrics(onError);
    },
  };
}
