import { getLastTurn } from '../analysis/session/turns.js';
import type { Finding } from '../core/findings.js';
import type { Observer } from '../monitor/observer/observer.js';
import type { RunState } from '../monitor/run-state.js';
import { getSubjectId, stopSubject } from '../monitor/stop-subject.js';
import type { RunBudget } from './budget.js';

/** Stops single tasks and orphans while the agent lives, one batch at a time. */
export class TaskTerminator {
  /** The batch in progress. */
  pending: Promise<void> | undefined;
  readonly handledFindings: Finding[] = [];
  readonly #observer: Observer;
  readonly #state: RunState;
  readonly #budget: RunBudget;
  readonly #graceMs: number;
  /** Subjects that survived a termination attempt. */
  readonly #unstoppableSubjects = new Set<string | number | undefined>();

  constructor(observer: Observer, state: RunState, budget: RunBudget, graceMs: number) {
    this.#observer = observer;
    this.#state = state;
    this.#budget = budget;
    this.#graceMs = graceMs;
  }

  readonly canStop = (finding: Finding): boolean =>
    !this.#unstoppableSubjects.has(getSubjectId(finding)) &&
    this.#observer.createProcessFinder(finding.pids ?? getSubjectId(finding)) !== undefined;

  start(findings: Finding[]): void {
    const state = this.#state;
    this.handledFindings.push(...findings);
    // Stopping an orphan does not resume the agent, so it cannot cause a restart loop.
    if (findings.some(({ rule }) => rule !== 'orphaned-process')) this.#budget.consumeRepair();
    // Leftovers of a finished turn still count in the verdict after they are stopped.
    if (getLastTurn(state.session)?.end)
      state.tracker.pinFindings(findings.filter(({ rule }) => rule.startsWith('orphaned-')));
    const stops = findings.map(async (finding) => {
      const findProcesses = this.#observer.createProcessFinder(finding.pids ?? getSubjectId(finding));
      const action = findProcesses && (await stopSubject(finding, findProcesses, this.#graceMs));
      if (action?.survivors?.length) this.#unstoppableSubjects.add(getSubjectId(finding));
      if (action) state.recordAction(action);
    });
    this.pending = Promise.allSettled(stops).then(() => {
      this.pending = undefined;
    });
  }
}
