// Bars are SVG shapes positioned in percent, so they need no script and no style attribute that the CSP would have to
// allow.
import { formatDuration } from '../../../core/duration.js';
import type { SessionReport } from '../../../core/report.js';
import { collapseMaskedText } from '../../masking/safe-text.js';
import { formatCount, formatCountWithNoun, getTaskTitle } from '../phrases.js';
import { type Axis, getAxis, getSpans, type Span } from '../timeline.js';
import { type Content, html, type Markup } from './markup.js';

const MAX_TASK_LANES = 10;

/** Lanes for the turns, the tasks, the findings and the actions, with dead time as a band across them all. */
export function renderChart(session: SessionReport): Content {
  const axis = getAxis(session);
  if (!axis) return undefined;
  const spans = getSpans(session, axis);
  const filterByKind = (kind: Span['kind']): Span[] => spans.filter((span) => span.kind === kind);
  const deadTimeSpans = filterByKind('dead');
  const band = renderShapes(deadTimeSpans, axis, 'band');
  const renderLane = (name: Content, items: Span[], caption?: Content): Content =>
    items.length > 0 &&
    html`<div class="lane"><div class="name">${name}</div><svg class="track" role="img" aria-label="${items
      .slice(-5)
      .map(({ label }) => label)
      .join('; ')}">${band}${renderShapes(items, axis)}${caption}</svg></div>`;
  const tasks = filterByKind('task');
  const rankedTasks = tasks.toSorted((a, b) => getPriority(b, axis) - getPriority(a, axis));
  const dedicatedTasks = new Set(tasks.length > MAX_TASK_LANES + 1 ? rankedTasks.slice(0, MAX_TASK_LANES) : tasks);
  const remainingTasks = tasks.filter((span) => !dedicatedTasks.has(span));
  return html`<figure class="chart">
${renderLane(html`<b>Dead time</b>`, deadTimeSpans, renderLongestSpanCaption(deadTimeSpans, axis))}
${renderLane(html`<b>${formatCountWithNoun(session.turns.length, 'turn')}</b>`, filterByKind('turn'))}
${tasks.filter((span) => dedicatedTasks.has(span)).map((span) => renderLane(renderTaskName(span), [span]))}
${renderLane(formatCountWithNoun(remainingTasks.length, 'other task'), remainingTasks)}
${renderLane(html`<b>Findings</b>`, filterByKind('finding'), renderLastFindingCaption(filterByKind('finding'), axis))}
${renderLane(html`<b>Actions</b>`, filterByKind('action'))}
<div class="lane axis"><div></div><svg class="track" aria-hidden="true">${renderTicks(axis)}</svg></div>
<figcaption>${renderLegend(spans)}${axis.unit === 'line' && html`<span>The log has too few times, so this is drawn by line.</span>`}</figcaption>
</figure>`;
}

/** Renders only the turns and dead time, for a table row. */
export function renderThumbnail(session: SessionReport): Content {
  const axis = getAxis(session);
  if (!axis) return undefined;
  const spans = getSpans(session, axis).filter(({ kind }) => kind === 'turn' || kind === 'dead');
  return html`<svg class="thumbnail" aria-hidden="true">${renderShapes(spans, axis, 'strip')}</svg>`;
}

const toPercent = (value: number, { from, to }: Axis): number => Math.round(((value - from) / (to - from)) * 1000) / 10;

/** Ranks tasks that caused a finding first, then running tasks, then by duration. */
const getPriority = ({ isProblem, isUnfinished, from, to }: Span, axis: Axis): number =>
  (isProblem ? 4 : 0) + (isUnfinished ? 2 : 0) + (to - from) / (axis.to - axis.from);

function renderTaskName({ task }: Span): Content {
  const title = task && collapseMaskedText(getTaskTitle(task), 200);
  return html`<code title="${title}">${title}</code>`;
}

function renderShapes(spans: Span[], axis: Axis, role: 'bar' | 'band' | 'strip' = 'bar'): Markup[] {
  // Shapes at the same position are drawn once, which bounds the page size.
  const shapesByPosition = new Map<string, Markup>();
  for (const span of spans) {
    const x = toPercent(span.from, axis);
    const width = Math.max(0.3, toPercent(span.to, axis) - x).toFixed(1);
    const classes = `${role} ${span.kind}${span.isProblem ? ' bad' : ''}`;
    const title = role === 'bar' && html`<title>${span.label}${span.line ? `, line ${span.line}` : ''}</title>`;
    const hasArrow = span.isUnfinished && role === 'bar';
    shapesByPosition.set(
      `${classes} ${x} ${width}`,
      span.kind === 'finding' || span.kind === 'action'
        ? html`<circle class="${classes}" cx="${x}%" cy="50%" r="6">${title}</circle>`
        : html`<rect class="${classes}" x="${x}%" width="${width}%" ${role === 'bar' ? html`y="18%" height="64%" rx="3"` : html`height="100%"`}>${title}</rect>${hasArrow && html`<svg x="100%" y="50%"><path class="${classes}" d="M4-6l8 6-8 6z"/></svg>`}`,
    );
  }
  return [...shapesByPosition.values()];
}

function renderLongestSpanCaption(deadTimeSpans: Span[], axis: Axis): Content {
  const [longest] = deadTimeSpans.toSorted((a, b) => b.to - b.from - (a.to - a.from));
  if (!longest || longest.to - longest.from < (axis.to - axis.from) / 4) return undefined;
  return html`<text class="inside" x="${toPercent((longest.from + longest.to) / 2, axis)}%" y="50%">${longest.label}</text>`;
}

function renderLastFindingCaption(findings: Span[], axis: Axis): Content {
  const finding = findings.findLast(({ isProblem }) => isProblem) ?? findings.at(-1);
  if (!finding) return undefined;
  const x = toPercent(finding.from, axis);
  const nearbyLabels = new Set(
    findings.filter(({ from }) => Math.abs(toPercent(from, axis) - x) < 2).map(({ label }) => label),
  );
  const alignment = x > 50 ? html`dx="-12" text-anchor="end"` : html`dx="12"`;
  return html`<text class="beside" x="${x}%" y="50%" ${alignment}>${[...nearbyLabels].slice(0, 2).join(', ')}</text>`;
}

const TICK_INTERVALS_SECONDS = [
  1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200, 86_400,
];

function renderTicks(axis: Axis): Content {
  const length = axis.to - axis.from;
  const isTimeAxis = axis.unit === 'time';
  const targetStep = length / 6;
  const step = isTimeAxis
    ? (TICK_INTERVALS_SECONDS.find((seconds) => seconds * 1000 >= targetStep) ??
        Math.ceil(targetStep / 86_400_000) * 86_400) * 1000
    : Math.ceil(targetStep);
  return Array.from({ length: Math.floor(length / step) + 1 }, (_, index) => {
    const value = axis.from + index * step;
    const x = toPercent(value, axis);
    const label = isTimeAxis ? (index === 0 ? 'start' : formatDuration(index * step)) : formatCount(value);
    const anchor = index === 0 ? 'start' : x > 96 ? 'end' : 'middle';
    return html`<line x1="${x}%" x2="${x}%" y2="5"/><text x="${x}%" y="19" text-anchor="${anchor}">${!isTimeAxis && index === 0 && 'line '}${label}</text>`;
  });
}

function renderLegend(spans: Span[]): Content {
  const entries: [string, string, (span: Span) => boolean][] = [
    ['turn', 'turn', ({ kind }) => kind === 'turn'],
    ['task', 'background task', ({ kind, isProblem }) => kind === 'task' && !isProblem],
    ['task bad', 'problem task', ({ kind, isProblem }) => kind === 'task' && isProblem],
    ['dead', 'dead time', ({ kind }) => kind === 'dead'],
  ];
  return [
    entries.map(
      ([classes, name, matches]) => spans.some(matches) && html`<span><i class="${classes}"></i>${name}</span>`,
    ),
    spans.some(({ isUnfinished }) => isUnfinished) && html`<span>▸ still running when the log ends</span>`,
  ];
}
