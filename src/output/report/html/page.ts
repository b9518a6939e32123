import { createHash } from 'node:crypto';
import type { Report, RunSummary, SessionReport } from '../../../core/report.js';
import { truncateText } from '../../masking/safe-text.js';
import { createOverview } from '../overview.js';
import { capitalize, describeAmounts, describeLoss, describeRun, formatCount, truncateList } from '../phrases.js';
import { renderThumbnail } from './chart.js';
import { type Content, html, Markup, renderSentence } from './markup.js';
import { renderBadge, renderListSection, renderSessionArticle, renderTable } from './session.js';
import { STYLE } from './style.js';

const MAX_DETAILED_SESSIONS = 50;
const MAX_ROW_COUNT = 500;

/** Renders a self-contained page with no scripts or external resources. */
export function renderHtml({ sessions, run }: Report): string {
  const [firstSession] = sessions;
  const singleSession = sessions.length === 1 && firstSession;
  const styleHash = createHash('sha256').update(STYLE).digest('base64');
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'sha256-${styleHash}'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${singleSession ? `${singleSession.verdict}: ${singleSession.file}` : 'Summary'} · stuckwatch</title>
<style>${new Markup(STYLE)}</style>
</head>
<body><main>
<h1>stuckwatch report</h1>
${singleSession ? renderSessionArticle(singleSession, 'session-1') : renderOverview(sessions)}
${run && renderRunArticle(run)}
</main></body>
</html>
`.source;
}

function renderOverview(sessions: SessionReport[]): Content {
  if (sessions.length === 0) return html`<p>No sessions.</p>`;
  const { title, totals, verdicts, causes, hazardSummary, problemSessions, repeatedFailures, otherSessions } =
    createOverview(sessions);
  const repeatedSessions = repeatedFailures.flatMap((group) => group.sessions);
  const { visibleItems, overflowText } = truncateList(
    [...problemSessions, ...repeatedSessions, ...otherSessions],
    MAX_ROW_COUNT,
    'session',
  );
  const detailedSessions = new Set([
    ...[...problemSessions, ...otherSessions].slice(0, MAX_DETAILED_SESSIONS),
    ...causes.map(({ worst }) => worst.session),
  ]);
  const anchors = new Map([...detailedSessions].map((session, index) => [session, `session-${index + 1}`]));
  const renderLink = (session: SessionReport, description: string | false | undefined): Markup =>
    html`${anchors.has(session) ? html`<a href="#${anchors.get(session)}">${session.file}</a>` : session.file}
${description && html`<div class="quiet">${renderSentence(truncateText(description, 200))}</div>`}`;
  const causeRows = causes.map(({ name, lost, worst, occurrences }) => [
    html`<strong>${name}</strong>`,
    formatCount(occurrences.length),
    describeAmounts(lost),
    renderLink(worst.session, worst.detail),
    renderSentence(worst.fix),
  ]);
  const sessionRows = visibleItems.map((session) => [
    renderBadge(session.verdict),
    renderLink(session, repeatedFailures.find((group) => group.sessions.includes(session))?.name ?? session.reason),
    describeLoss(session),
    renderThumbnail(session),
  ]);
  return html`<article>
<h2>${title}</h2>
<p class="verdicts">${verdicts.map(({ verdict, count }) => html`<span>${formatCount(count)} ${renderBadge(verdict)}</span>`)}</p>
<dl class="totals">${totals.map(([label, text]) => html`<div><dt>${capitalize(label)}</dt><dd>${text}</dd></div>`)}</dl>
${
  causes.length > 0 &&
  html`<h3>Causes, by loss</h3>
<div class="causes" tabindex="0">${renderTable(['Cause', 'Sessions', 'Lost', 'Worst session', 'Fix'], causeRows)}</div>`
}
${hazardSummary && html`<p class="quiet">Hazards in shell commands: ${hazardSummary}</p>`}
<h3>Sessions, worst first</h3>
<div class="ranking" tabindex="0">${renderTable(['Verdict', 'Session', 'Lost', 'Timeline'], sessionRows)}</div>
${overflowText && html`<p class="quiet">${overflowText}; <code>--format json</code> lists all.</p>`}
</article>
${[...anchors].map(([session, anchor]) => renderSessionArticle(session, anchor))}`;
}

function renderRunArticle(run: RunSummary): Markup {
  const jobs = run.jobs.map(({ name, pid }) => `${name}, as pid ${pid}`);
  return html`<article><h2>Run</h2><p>Agent: ${describeRun(run)}</p>${renderListSection('Jobs still running', jobs, 'job')}</article>`;
}
