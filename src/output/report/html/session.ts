import type { Finding } from '../../../core/findings.js';
import type { SessionReport, Verdict } from '../../../core/report.js';
import { truncateText } from '../../masking/safe-text.js';
import {
  capitalize,
  describeAction,
  describeAgent,
  describeAmounts,
  describeLoss,
  describeProcess,
  describeSubject,
  describeTaskState,
  describeUsage,
  formatCountWithNoun,
  formatLocation,
  formatTime,
  getCaveats,
  getLossLabel,
  getTaskTitle,
  joinNonEmpty,
  truncateList,
} from '../phrases.js';
import { describeFindingGroup, type FindingGroup, findTask, getDistinctEvidence, triageSession } from '../triage.js';
import { renderChart } from './chart.js';
import { type Content, html, type Markup, renderSentence } from './markup.js';

const MAX_CAUSE_COUNT = 10;
const MAX_LIST_LENGTH = 20;
const MAX_TASK_COUNT = 300;

export const renderBadge = (verdict: Verdict): Markup => html`<span class="badge ${verdict}">${verdict}</span>`;

export function renderSessionArticle(session: SessionReport, id: string): Markup {
  const { causes, secondaryGroups } = triageSession(session);
  const { finalMessage, error } = session;
  const lost = describeLoss(session);
  const usage = describeUsage(session);
  const metadata = [describeAgent(session), session.sessionId, session.startedAt && formatTime(session.startedAt)];
  const { visibleItems, overflowText } = truncateList(causes, MAX_CAUSE_COUNT, 'finding');
  return html`<article id="${id}">
<h2>${renderBadge(session.verdict)} <span>${session.file}</span></h2>
<p class="quiet">${joinNonEmpty(metadata, ' · ')}</p>
<p class="reason">${renderSentence(session.reason)}</p>
<p class="quiet">${lost && html`<strong class="lost">${capitalize(getLossLabel(session))} ${lost}</strong>${usage && ' of '}`}${usage}</p>
${renderChart(session)}
${error && html`<h3>Error</h3><blockquote>${error.message}</blockquote>`}
${
  finalMessage?.text &&
  html`<h3>Last message ${finalMessage.line ? html`<small>line ${finalMessage.line}</small>` : ''}</h3>
<blockquote>${finalMessage.text.trim()}</blockquote>`
}
${visibleItems.map((finding) => renderCauseSection(finding, session))}
${overflowText && html`<p class="quiet">${overflowText}</p>`}
${renderListSection('What stuckwatch did', session.actions.map(describeAction), 'action')}
${renderListSection('Limits of this log', getCaveats(session), 'note')}
${secondaryGroups.map((group) => renderGroupDetails(group, session))}
${renderTaskDetails(session)}
</article>`;
}

export function renderListSection(title: string, items: string[], noun: string): Content {
  return items.length > 0 && html`<h3>${title}</h3>${renderList(items, noun)}`;
}

export function renderTable(headers: string[], rows: Content[][]): Markup {
  return html`<table><thead><tr>${headers.map((name) => html`<th>${name}</th>`)}</tr></thead><tbody>
${rows.map((row) => html`<tr>${row.map((cell) => html`<td>${cell}</td>`)}</tr>\n`)}</tbody></table>`;
}

function renderList(items: string[], noun: string): Markup {
  const { visibleItems, overflowText } = truncateList(items, MAX_LIST_LENGTH, noun);
  return html`<ul>${[...visibleItems, overflowText].map((item) => item && html`<li>${renderSentence(item)}</li>`)}</ul>`;
}

function renderCauseSection(finding: Finding, session: SessionReport): Markup {
  return html`<section class="cause ${finding.severity}">
<h3>${finding.rule} <small>${formatLocation(session.file, finding.line)}</small></h3>
${renderFindingBody(finding, session)}
</section>`;
}

function renderFindingBody(finding: Finding, session: SessionReport): Markup {
  const task = findTask(session, finding);
  const command = finding.command ?? task?.command;
  const evidence = getDistinctEvidence(finding, session);
  const fields: [string, Content][] = [
    ['Task', describeSubject(finding, task)],
    ['Process', describeProcess(finding)],
    ['Command', command && html`<pre>${command}</pre>`],
    ['Evidence', evidence.length > 0 && renderList(evidence, 'item')],
    ['Lost', describeAmounts(finding.lost)],
    ['Fix', [renderSentence(finding.fix), finding.replacement && html`<pre>${finding.replacement}</pre>`]],
  ];
  return html`${finding.message !== session.reason && html`<p>${renderSentence(finding.message)}</p>`}
<dl>${fields.map(([name, value]) => value && html`<dt>${name}</dt><dd>${value}</dd>`)}</dl>`;
}

function renderGroupDetails(group: FindingGroup, session: SessionReport): Markup {
  return html`<details><summary>${group.first.rule} <small>${describeFindingGroup(group)}</small></summary>
${renderFindingBody(group.first, session)}</details>`;
}

function renderTaskDetails({ tasks }: SessionReport): Content {
  if (tasks.length === 0) return undefined;
  const { visibleItems, overflowText } = truncateList(tasks, MAX_TASK_COUNT, 'task');
  const rows = visibleItems.map((task) => [
    task.line,
    task.id,
    describeTaskState(task),
    html`<code>${truncateText(getTaskTitle(task), 300)}</code>`,
  ]);
  return html`<details class="tasks"><summary>${formatCountWithNoun(tasks.length, 'background task')}</summary>
${renderTable(['Line', 'Task', 'State', 'Command'], rows)}${overflowText}</details>`;
}
