import { ACTION_TYPES, type Action } from '../../core/actions.js';
import { RULE_IDS, type RuleId } from '../../core/findings.js';
import { type TaskBound, VERDICTS, type Verdict } from '../../core/report.js';

const BOUNDS: readonly TaskBound[] = ['none', 'deadline', 'work'];

export interface MetricsSnapshot {
  /** One for each session. */
  verdicts: Verdict[];
  /** One for each live background task. */
  tasks: TaskBound[];
  lostMs: number;
}

/** Cumulative since start-up. */
export interface MetricCounters {
  findings: Map<RuleId, number>;
  actions: Map<Action['type'], number>;
  undeliveredCount: number;
}

type Series = [labels: Record<string, string>, value: number];

/**
 * Renders Prometheus's text format. Label values come from fixed lists, never from transcripts, and every series exists
 * from the start, so that `increase` counts its first increment. `commonLabels` are added to all series.
 */
export function renderMetrics(
  { verdicts, tasks, lostMs }: MetricsSnapshot,
  { findings, actions, undeliveredCount }: MetricCounters,
  commonLabels: Record<string, string> = {},
): string {
  const families: [suffix: string, help: string, series: Series[]][] = [
    ['sessions', 'Sessions that are going on or have lately ended.', countByLabel('verdict', VERDICTS, verdicts)],
    ['live_tasks', 'Background tasks that are alive, by what ends them.', countByLabel('bound', BOUNDS, tasks)],
    ['findings_total', 'Findings reported.', RULE_IDS.map((rule) => [{ rule }, findings.get(rule) ?? 0])],
    ['actions_total', 'Actions taken.', ACTION_TYPES.map((type) => [{ type }, actions.get(type) ?? 0])],
    ['lost_seconds_total', 'Time spent on waits that led nowhere.', [[{}, lostMs / 1000]]],
    ['webhook_failures_total', 'Events that did not reach the webhook.', [[{}, undeliveredCount]]],
  ];
  const lines = families.flatMap(([suffix, help, series]) => [
    `# HELP stuckwatch_${suffix} ${help}`,
    `# TYPE stuckwatch_${suffix} ${suffix.endsWith('_total') ? 'counter' : 'gauge'}`,
    ...series.map(([labels, value]) => `stuckwatch_${suffix}${formatLabels({ ...commonLabels, ...labels })} ${value}`),
  ]);
  return `${lines.join('\n')}\n`;
}

const countByLabel = (label: string, values: readonly string[], items: string[]): Series[] =>
  values.map((value) => [{ [label]: value }, items.filter((item) => item === value).length]);

function formatLabels(labels: Record<string, string>): string {
  const escapeValue = (value: string): string => value.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n');
  const pairs = Object.entries(labels).map(([name, value]) => `${name}="${escapeValue(value)}"`);
  return pairs.length > 0 ? `{${pairs.join(',')}}` : '';
}
