import { setTimeout as sleep } from 'node:timers/promises';
import { decideAction, decideExitAction, type PolicyContext } from '../analysis/policy/decide.js';
import { isTaskLeftOnPurpose } from '../analysis/session/left-running.js';
import { isIdleServer, isWorkTask } from '../analysis/session/operations.js';
import { getFinalTurnEnd } from '../analysis/session/turns.js';
import type { Finding } from '../core/findings.js';
import type { SparedProcess } from '../core/report.js';
import { LiveTranscript } from '../monitor/live-transcript.js';
import type { RunState } from '../monitor/run-state.js';
import { summarizeStop } from '../monitor/stop-subject.js';
import type { ExitStatus } from '../process/owned-process.js';
import type { StopResult } from '../process/stop.js';
import { isAlive, type ProcessInfo } from '../process/table.js';
import { type WrappedProcess, wrapCommand } from '../process/wrapper/wrap.js';
import { AttemptPoller } from './attempt-poller.js';
import type { RunBudget } from './budget.js';
import { Cleanup } from './cleanup.js';
import type { RunSettings } from './options.js';
import type { AttemptPlan } from './plan.js';
import { TaskTerminator } from './task-terminator.js';

export const STOP_SIGNALS: readonly NodeJS.Signals[] = ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM'];
/** An agent that is still running this long after a stop signal has ignored it. */
const SIGNAL_IGNORED_TIMEOUT_MS = 30_000;
/** Time for an agent's helper processes to exit after the agent does. */
const HELPER_EXIT_TIMEOUT_MS = 300;

/** What the attempts of a run share. */
export interface RunContext {
  settings: RunSettings;
  state: RunState;
  budget: RunBudget;
  abortSignal: AbortSignal | undefined;
  forwardSignals: boolean;
  canResume(): boolean;
}

/** Why stuckwatch ended an attempt or overrode its exit status. */
type StopReason =
  { next: 'resume' | 'fail' | 'succeed'; findings: Finding[] } | { next: 'limit-reached' | 'aborted'; message: string };

export interface AttemptResult {
  status: ExitStatus;
  stopReason: StopReason | undefined;
  /** Why no other attempt may follow this one. */
  restartObstacle: string | undefined;
  /** The run received a stop signal, or the caller aborted it. */
  wasStopRequested: boolean;
  wrapped: WrappedProcess;
  jobs: { name: string; pid: number }[];
  spared: SparedProcess[];
}

/** One agent process, from its start through its cleanup. */
export class Attempt {
  readonly #plan: AttemptPlan;
  readonly #context: RunContext;
  readonly #transcript: LiveTranscript;
  #signalledAt: number | undefined;
  #hasSurvivors = false;
  #isEnding = false;
  /** A finite task was stopped at `--max-work` after the final message. */
  #hasInterruptedTask = false;

  constructor(plan: AttemptPlan, run: RunContext) {
    this.#plan = plan;
    this.#context = run;
    const { skips, applyRecord } = run.state;
    this.#transcript = new LiveTranscript({ ...plan, startedAt: Date.now(), skips, onRecord: applyRecord });
  }

  async run(): Promise<AttemptResult> {
    const { argv, cwd, env, stdin, stdout, hasExternalInput, launch } = this.#plan;
    const { state, budget, settings, forwardSignals } = this.#context;
    const { graceMs, keep, mode } = settings;
    state.applyEvent({ type: 'agent-started', hasExternalInput, resumed: launch?.invocation.resumes === true });
    const wrapped = await wrapCommand({
      ...{ argv, cwd, env, stdin, graceMs, keep },
      getCommands: () => state.session.pastCommands.flatMap(({ command }) => command ?? []),
      terminateTreeIfOrphaned: mode !== 'report',
      tapStdout: stdout !== 'terminal',
      stdout: stdout === 'terminal' || Array.isArray(stdout) ? 'hold' : stdout,
      onStdout: (chunk) => this.#onStdout(chunk),
      onSignal: forwardSignals ? (signal) => this.#onSignal(signal) : undefined,
    });
    // Start-up time does not count as the agent's inactivity.
    state.applyEvent({ type: 'tick', paused: true });
    const poller = new AttemptPoller(wrapped, this.#transcript, state);
    const terminator = new TaskTerminator(poller.observer, state, budget, graceMs);
    const earlyStopReason = await this.#pollUntilStop(wrapped, poller, terminator);
    const jobs = wrapped.getSparedJobs();
    const cleanup = new Cleanup(wrapped, poller.observer, state, settings);
    this.#isEnding = true;
    let stopReason = await (earlyStopReason
      ? this.#endRun(wrapped, earlyStopReason, terminator, cleanup)
      : this.#handleExit(wrapped, poller, terminator, cleanup));
    const status = await wrapped.exited;
    const wouldSucceed = stopReason ? stopReason.next === 'succeed' : status.code === 0;
    const isCutShort = wouldSucceed && (cleanup.hasUnfinishedWork || this.#hasInterruptedTask);
    if (isCutShort) stopReason = { next: 'fail', findings: [] };
    // Never resume while processes of this attempt survive, or after a stop signal.
    const restartObstacle = this.#findRestartObstacle(isCutShort);
    if (stopReason?.next === 'resume' && restartObstacle) stopReason = { ...stopReason, next: 'fail' };
    // The agent may not have read why its task was stopped.
    if (stopReason?.next === 'resume') stopReason.findings.push(...terminator.handledFindings.slice(-2));
    state.file = this.#transcript.file ?? state.file;
    const wasStopRequested = this.#signalledAt !== undefined || stopReason?.next === 'aborted';
    return { status, stopReason, restartObstacle, wasStopRequested, wrapped, jobs, spared: cleanup.spared };
  }

  #findRestartObstacle(isCutShort: boolean): string | undefined {
    if (this.#hasSurvivors) return 'a process of the last attempt could not be stopped';
    if (this.#signalledAt) return 'the run received a stop signal';
    return isCutShort ? 'the agent had finished, and its background work exceeded a limit' : undefined;
  }

  /** Resolves to `undefined` when the agent exits, or to the first reason to terminate it. */
  #pollUntilStop(
    wrapped: WrappedProcess,
    poller: AttemptPoller,
    terminator: TaskTerminator,
  ): Promise<StopReason | undefined> {
    const { abortSignal, state, budget } = this.#context;
    return new Promise((resolve) => {
      let timer: NodeJS.Timeout;
      const finish = (stopReason: StopReason | undefined): void => {
        clearTimeout(timer);
        abortSignal?.removeEventListener('abort', scheduleImmediateTick);
        resolve(stopReason);
      };
      const tick = (): void => {
        if (Date.now() - (this.#signalledAt ?? Infinity) > SIGNAL_IGNORED_TIMEOUT_MS) {
          this.#signalledAt = undefined;
          state.tracker.resumeEvaluation();
        }
        const findings = state.runGuarded(() => poller.pollOnce()) ?? [];
        const stopReason = this.#checkRunLimits() ?? state.runGuarded(() => this.#actOnFindings(findings, terminator));
        if (stopReason) finish(stopReason);
        else scheduleTick(Math.min(poller.pollIntervalMs, budget.remainingMs));
      };
      const scheduleTick = (ms: number): void => {
        clearTimeout(timer);
        timer = setTimeout(tick, abortSignal?.aborted ? 0 : ms);
      };
      const scheduleImmediateTick = (): void => scheduleTick(0);
      scheduleTick(poller.pollIntervalMs);
      abortSignal?.addEventListener('abort', scheduleImmediateTick);
      void wrapped.exited.then(() => finish(undefined));
    });
  }

  #checkRunLimits(): StopReason | undefined {
    if (this.#context.abortSignal?.aborted) return { next: 'aborted', message: 'The caller aborted it.' };
    const message = this.#context.budget.checkLimits();
    return message === undefined ? undefined : { next: 'limit-reached', message };
  }

  #actOnFindings(findings: Finding[], terminator: TaskTerminator): StopReason | undefined {
    if (terminator.pending || this.#signalledAt) return undefined;
    const decision = decideAction(findings, this.#createPolicyContext(terminator));
    if (decision.type !== 'wait' && decision.findings.some((finding) => this.#isFiniteTask(finding))) {
      this.#hasInterruptedTask = true;
      this.#context.state.warn('A background task was still running when --max-work expired, so the run fails.');
    }
    if (decision.type === 'stop') terminator.start(decision.findings);
    return decision.type === 'end' ? decision : undefined;
  }

  #isFiniteTask({ rule, taskId = '' }: Finding): boolean {
    const { session } = this.#context.state;
    const task = rule === 'orphaned-task' ? session.tasks.get(taskId) : undefined;
    return (
      task !== undefined && isWorkTask(task) && !isIdleServer(session, task) && !isTaskLeftOnPurpose(session, task)
    );
  }

  /** Without a transcript, nothing shows what the remaining processes are for. */
  async #waitForWork(cleanup: Cleanup, isAwaited: boolean): Promise<void> {
    if (this.#context.settings.mode === 'report' || !this.#transcript.isReadable) return;
    await cleanup.waitForWork(isAwaited, () => this.#signalledAt !== undefined || this.#checkRunLimits() !== undefined);
  }

  async #endRun(
    wrapped: WrappedProcess,
    stopReason: StopReason,
    terminator: TaskTerminator,
    cleanup: Cleanup,
  ): Promise<StopReason> {
    const { state } = this.#context;
    if ('message' in stopReason) state.finalizeVerdict();
    state.tracker.suspendEvaluation();
    const at = new Date().toISOString();
    const agent = this.#plan.launch?.agent;
    // On SIGTERM an agent stops its tasks, including one that is spared.
    const needsKill = (stopReason.next === 'succeed' && cleanup.spareTasks()) || agent?.erasesOnTerm === true;
    const skipsTerm = ({ argv }: ProcessInfo): boolean => needsKill && agent?.parseInvocation(argv) !== undefined;
    const stopProcesses = async (): Promise<StopResult> => {
      if ('message' in stopReason) return cleanup.stopRemaining(skipsTerm);
      const first = await cleanup.stopAgent(skipsTerm);
      if (first.survivors.length === 0) await this.#waitForWork(cleanup, stopReason.next === 'resume');
      const { stopped, survivors } = await cleanup.stopRemaining(skipsTerm);
      return { stopped: [...first.stopped, ...stopped], survivors };
    };
    const [result] = await Promise.all([stopProcesses(), terminator.pending]);
    state.runGuarded(() => this.#transcript.flushTotals());
    this.#hasSurvivors = result.survivors.length > 0;
    const action = summarizeStop(result, 'Ended the run', 'Could not end all of the run');
    if ('message' in stopReason)
      state.recordAction({ type: 'end-run', at, ...action, message: `${stopReason.message} ${action.message}` });
    else state.recordAction({ type: 'end-run', at, rule: stopReason.findings[0]?.rule, ...action });
    if (stopReason.next === 'resume' || stopReason.next === 'succeed') await wrapped.drain();
    return stopReason.next === 'succeed' && cleanup.wasCancelled ? (this.#checkRunLimits() ?? stopReason) : stopReason;
  }

  async #handleExit(
    wrapped: WrappedProcess,
    poller: AttemptPoller,
    terminator: TaskTerminator,
    cleanup: Cleanup,
  ): Promise<StopReason | undefined> {
    const { state, settings } = this.#context;
    const { code, signal } = await wrapped.exited;
    await Promise.all([wrapped.drain(), terminator.pending]);
    const remaining = wrapped.listProcesses();
    for (let waitedMs = 0; waitedMs < HELPER_EXIT_TIMEOUT_MS && remaining.some(isAlive); waitedMs += 20)
      await sleep(20);
    const failure = code === 0 ? undefined : signal ? `was ended by ${signal}` : `exited with status ${code}`;
    state.runGuarded(() => {
      this.#transcript.end();
      state.applyExit(failure);
    });
    const isWaiting = state.runGuarded(() => getFinalTurnEnd(state.session)?.passive) === true;
    await this.#waitForWork(cleanup, isWaiting && !failure && settings.mode === 'restart');
    const findings = state.runGuarded(() => {
      poller.sampleProcesses();
      return state.evaluateRules();
    });
    // An agent that exited with an error is not resumed for an abandoned wait.
    const decision = decideExitAction(failure ? [] : (findings ?? []), this.#createPolicyContext(terminator));
    const stopReason = this.#checkRunLimits() ?? (decision.type === 'end' ? decision : undefined);
    if (stopReason?.next === 'limit-reached') state.warn(stopReason.message);
    if (settings.mode === 'report' && !stopReason) {
      await wrapped.release();
      return undefined;
    }
    const at = new Date().toISOString();
    const result = await cleanup.stopRemaining();
    this.#hasSurvivors = result.survivors.length > 0;
    if (result.stopped.length > 0 || this.#hasSurvivors) {
      const action = summarizeStop(result, 'Stopped what the agent left', 'Could not stop all that the agent left');
      state.recordAction({ type: 'stop-processes', at, rule: 'orphaned-process', ...action });
    }
    return stopReason;
  }

  #createPolicyContext({ canStop }: TaskTerminator): PolicyContext {
    const { state, settings, budget, canResume } = this.#context;
    const { session } = state;
    const isBlockedOnStdin = this.#plan.launch !== undefined && session.sample?.readingStdin === true;
    return {
      mode: settings.mode,
      remainingRepairCount: budget.remainingRepairCount,
      hasUsableTranscript: (this.#transcript.isReadable || isBlockedOnStdin) && !state.isInterleaved,
      canResume,
      canStop,
      isAgentCommand: this.#plan.launch !== undefined,
      hasIntendedTask:
        this.#plan.launch?.invocation.output === 'events' &&
        session.liveTasks.values().some((task) => isTaskLeftOnPurpose(session, task)),
    };
  }

  #onStdout(chunk: Buffer): void {
    const { state } = this.#context;
    if (Array.isArray(this.#plan.stdout)) this.#plan.stdout.push(Buffer.from(chunk));
    state.runGuarded(() => {
      this.#transcript.pushStdout(chunk);
      if (!this.#transcript.isReadable) state.applyEvent({ type: 'activity' });
    });
  }

  /** An agent with external input treats SIGINT as an interrupt of the turn and keeps running. */
  #onSignal(signal: NodeJS.Signals): void {
    if (!STOP_SIGNALS.includes(signal) || (signal === 'SIGINT' && this.#plan.hasExternalInput && !this.#isEnding))
      return;
    this.#signalledAt = Date.now();
    this.#context.state.finalizeVerdict();
  }
}
