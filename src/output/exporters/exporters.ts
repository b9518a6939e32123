import { UsageError } from '../../core/usage-error.js';
import { parseDeliveryUrl } from '../delivery/index.js';
import { type MetricCounters, type MetricsSnapshot, renderMetrics } from '../report/metrics.js';
import type { ExportedEvent } from './flat-event.js';
import { openMetricsFile } from './metrics-file.js';
import { Webhook } from './webhook.js';

/** The minimum interval between two error reports for one exporter. */
const ERROR_THROTTLE_MS = 60_000;

export interface ExporterOptions {
  webhook?: string | undefined;
  /** An address to serve metrics at. */
  metrics?: string | undefined;
  metricsFile?: string | undefined;
  getSnapshot(): MetricsSnapshot;
  /** Called when an exporter fails. Exporter failures are never fatal. */
  onError(message: string): void;
}

export interface Exporters {
  /** Where metrics are served. */
  metricsUrl: string | undefined;
  onEvent(event: ExportedEvent): void;
  /** Takes a few seconds at most. */
  close(): Promise<void>;
}

/** Opens the configured webhook, metrics file and metrics server. Throws `UsageError` for an invalid option. */
export async function openExporters(options: ExporterOptions): Promise<Exporters> {
  const counters: MetricCounters = { findings: new Map(), actions: new Map(), undeliveredCount: 0 };
  let lostMs = 0;
  function renderCurrentMetrics(labels?: Record<string, string>): string {
    const snapshot = options.getSnapshot();
    // A session's lost time decreases if its wait later succeeds, but a counter must be monotonic.
    lostMs = Math.max(lostMs, snapshot.lostMs);
    return renderMetrics({ ...snapshot, lostMs }, counters, labels);
  }

  const reportWebhookError = throttleErrors(options.onError);
  const webhook =
    options.webhook === undefined
      ? undefined
      : new Webhook(parseWebhookUrl(options.webhook), (reason) => {
          counters.undeliveredCount++;
          reportWebhookError(`--webhook: an event was not delivered: ${reason}`);
        });
  const metricsFile =
    options.metricsFile === undefined
      ? undefined
      : openMetricsFile(options.metricsFile, renderCurrentMetrics, throttleErrors(options.onError));
  const server =
    options.metrics === undefined
      ? undefined
      : await (await import('./metrics-server.js')).serveMetrics(options.metrics, renderCurrentMetrics);

  return {
    metricsUrl: server?.url,
    onEvent(event) {
      if (event.event === 'finding') incrementCount(counters.findings, event.finding.rule);
      if (event.event === 'action') incrementCount(counters.actions, event.action.type);
      webhook?.send(event);
      metricsFile?.scheduleWrite();
    },
    async close() {
      server?.close();
      await webhook?.close();
      metricsFile?.close();
    },
  };
}

function parseWebhookUrl(text: string): URL {
  try {
    return parseDeliveryUrl(text);
  } catch (error) {
    throw new UsageError(`--webhook: ${(error as Error).message}`);
  }
}

const incrementCount = <K>(counts: Map<K, number>, key: K): unknown => counts.set(key, (counts.get(key) ?? 0) + 1);

function throttleErrors(reportError: (message: string) => void): (message: string) => void {
  let suppressedUntil = 0;
  return (message) => {
    if (Date.now() < suppressedUntil) return;
    suppressedUntil = Date.now() + ERROR_THROTTLE_MS;
    reportError(message);
  };
}
