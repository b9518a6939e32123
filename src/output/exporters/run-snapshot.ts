import type { SessionReport } from '../../core/report.js';
import type { MetricsSnapshot } from '../report/metrics.js';

/** With `hasEnded`, reports no live tasks, because the metrics file persists after the run. */
export const createRunSnapshot = (sessions: SessionReport[], hasEnded: boolean): MetricsSnapshot => ({
  verdicts: sessions.map(({ verdict }) => verdict),
  tasks: sessions.flatMap(({ tasks }) =>
    tasks.flatMap(({ status, bound }) => (status === 'running' && !hasEnded ? bound : [])),
  ),
  lostMs: sessions.reduce((sum, { lost }) => sum + (lost.ms ?? 0), 0),
});
