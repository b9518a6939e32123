import { pushBounded } from '../analysis/session/state.js';
import { getLastTurn } from '../analysis/session/turns.js';
import type { Finding } from '../core/findings.js';
import type { SessionReport, Verdict } from '../core/report.js';
import { LiveSession, type LiveSessionOptions } from './live-session.js';
import { createSessionReport, selectKnownReports, toPublicFinding } from './session-report.js';
import { SessionRouter } from './session-router.js';
import type { AgentRecord, SkipLog } from './transcript.js';

/** This many finished sessions keep their state, because a host can give a session another turn. */
const MAX_FINISHED_COUNT = 100;

/** The sessions of one `createMonitor`. Only unfinished sessions are evaluated, and old finished ones are evicted. */
export class SessionPool {
  readonly #router: SessionRouter<LiveSession>;
  readonly #skips: SkipLog;
  readonly #active = new Set<LiveSession>();
  /** In order of completion. */
  readonly #finished = new Set<LiveSession>();
  /** Reports of evicted sessions. Those that affect the verdict are all kept, and of the others the most recent. */
  readonly #evicted: Record<'clean' | 'other', SessionReport[]> = { clean: [], other: [] };
  #hasEnded = false;

  constructor(options: LiveSessionOptions, skips: SkipLog) {
    this.#router = new SessionRouter((agent) => new LiveSession(agent, options));
    this.#skips = skips;
  }

  applyRecord(parsed: AgentRecord, line: number): void {
    const previous = this.#router.latest;
    const live = this.#router.route(parsed);
    for (const event of parsed.events) live.applyEvent(event, line);
    if (live === previous) return;
    this.#finished.delete(live);
    this.#active.add(live);
    if (previous) this.#retireIfFinished(previous);
  }

  evaluateRules(): void {
    for (const live of this.#active) {
      if (!this.#hasEnded) live.applyEvent({ type: 'tick' });
      live.evaluateRules();
    }
  }

  end(): void {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    for (const live of this.#router.entries) finalizeSession(live);
  }

  getFindings(): Finding[] {
    this.evaluateRules();
    const current = [...this.#router.entries].flatMap(({ tracker, session }) =>
      tracker.getFindings().map((finding) => toPublicFinding(session, finding)),
    );
    return [...this.#getEvictedReports().flatMap(({ findings }) => findings), ...current];
  }

  getVerdicts(): Verdict[] {
    this.evaluateRules();
    const current = Array.from(this.#router.entries, ({ tracker }) => tracker.getVerdict());
    return [...this.#getEvictedReports(), ...current].map(({ verdict }) => verdict);
  }

  getReports(): SessionReport[] {
    this.evaluateRules();
    const input = this.#skips.getSummary('-');
    const current = Array.from(this.#router.entries, ({ tracker }) => createSessionReport(tracker, input));
    return selectKnownReports([...this.#getEvictedReports(), ...current], input);
  }

  #getEvictedReports(): SessionReport[] {
    const getFirstLine = ({ turns }: SessionReport): number => turns[0]?.line ?? 0;
    return [...this.#evicted.clean, ...this.#evicted.other].sort((a, b) => getFirstLine(a) - getFirstLine(b));
  }

  /** A session is finished if its turn has ended with no task alive: no deadline can expire in it. */
  #retireIfFinished(live: LiveSession): void {
    if (!getLastTurn(live.session)?.end || live.session.liveTasks.size > 0) return;
    live.evaluateRules();
    this.#active.delete(live);
    this.#finished.add(live);
    if (this.#finished.size > MAX_FINISHED_COUNT) this.#evict(this.#finished.values().next().value as LiveSession);
  }

  #evict(live: LiveSession): void {
    finalizeSession(live);
    const report = createSessionReport(live.tracker, this.#skips.getSummary('-'));
    if (report.verdict === 'clean') pushBounded(this.#evicted.clean, report);
    else this.#evicted.other.push(report);
    this.#finished.delete(live);
    this.#router.evict(live);
  }
}

function finalizeSession(live: LiveSession): void {
  live.applyEvent({ type: 'input-ended' });
  live.evaluateRules();
}
