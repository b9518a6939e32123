import { constants } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { formatDuration } from '../core/duration.js';
import { getWorstVerdict, type Report, type Verdict } from '../core/report.js';
import { formatResumeMessage } from '../monitor/agent-messages.js';
import { assertLimitsEnforceable, detectLaunch } from '../monitor/launch.js';
import { RunState } from '../monitor/run-state.js';
import { toPublicFinding } from '../monitor/session-report.js';
import { maskDeep } from '../output/masking/safe-text.js';
import { getLaunchState } from '../process/wrapper/inherited.js';
import { Attempt, type AttemptResult, type RunContext, STOP_SIGNALS } from './attempt.js';
import { RunBudget } from './budget.js';
import { getExitStatus } from './exit-status.js';
import { HistoryRecorder } from './history-recorder.js';
import { resolveSettings, type SuperviseOptions } from './options.js';
import { AttemptPlanner } from './plan.js';
import { getLastError, needsResume, planRecovery, type Recovery } from './recovery.js';

export interface RunResult {
  /** What `stuckwatch run` would exit with; `null` if the agent died by `signal`. */
  exitCode: number | null;
  signal: NodeJS.Signals | null;
  /** The worst, if the command ran several sessions. */
  verdict: Verdict;
  report: Report;
}

/** Runs an agent as `stuckwatch run` does. Rejects only if the options are wrong or the command cannot start. */
export async function supervise(options: SuperviseOptions): Promise<RunResult> {
  const settings = resolveSettings(options);
  assertLimitsEnforceable(options);
  const agent = detectLaunch(options.command)?.agent;
  // Such an agent detects a killed shell only at its tool's timeout. It resumes then, and `kill` mode has no
  // alternative.
  if (settings.mode === 'kill' && agent?.showsOpenCalls === false)
    settings.limits.resumeTimeoutMs = settings.limits.stallMs;
  let recorder: HistoryRecorder | undefined;
  const state = new RunState(settings, agent, (event) => {
    recorder?.requestUpdate();
    options.onEvent?.(event);
  });
  options.onStart?.(() => state.getReports());
  const { command: argv, env = process.env, cwd } = options;
  const guard = options.guard
    ? await (await import('../hooks/guard.js')).applyGuard({
        argv,
        env,
        cwd,
        disable: settings.disable,
        mcp: options.mcp,
      })
    : undefined;
  for (const notice of guard?.notices ?? []) state.warn(notice);
  const planner = new AttemptPlanner(
    { ...options, command: guard?.argv ?? argv, env: guard?.env ?? env },
    settings.mode,
  );
  const budget = new RunBudget(settings, state);
  let attempts = 1;
  const getRecovery = (): Recovery => planRecovery(state.session, attempts, { settings, budget, planner });
  const run: RunContext = {
    settings,
    state,
    budget,
    abortSignal: options.signal,
    forwardSignals: options.forwardSignals === true,
    canResume: () => getRecovery().obstacle === undefined,
  };
  if (options.history) {
    const getSessions = () => state.getReports();
    recorder = new HistoryRecorder({
      argv,
      cwd,
      mode: settings.mode,
      getSessions,
      onError: (text) => state.warn(text),
    });
  }
  let runResult: RunResult | undefined;
  try {
    let result = await new Attempt(planner.planFirstAttempt(), run).run();
    while (settings.mode === 'restart' && needsResume(result, state.session)) {
      const findings = (result.stopReason && 'findings' in result.stopReason ? result.stopReason.findings : []).map(
        (finding) => toPublicFinding(state.session, finding),
      );
      const recovery = result.restartObstacle ? { obstacle: result.restartObstacle } : getRecovery();
      if (recovery.obstacle !== undefined) {
        state.warn(`The session cannot be resumed: ${recovery.obstacle}.`);
        if (result.stopReason) result = { ...result, stopReason: { next: 'fail', findings } };
        break;
      }
      const delayMs = Math.min(recovery.pauseMs, budget.remainingMs);
      if (recovery.quotaResetsAt !== undefined) {
        state.warn(
          `Waiting ${formatDuration(delayMs)} for the quota to reset at ${new Date(recovery.quotaResetsAt).toISOString()}.`,
        );
      }
      const isCancelled = await sleepUnlessCancelled(delayMs, run);
      const limitMessage = budget.checkLimits();
      if (limitMessage) state.warn(limitMessage);
      if (limitMessage || isCancelled) {
        result = {
          ...result,
          stopReason: limitMessage ? { next: 'limit-reached', message: limitMessage } : { next: 'fail', findings },
        };
        break;
      }
      budget.consumeResume();
      const error = getLastError(state.session);
      const plan = planner.planNextAttempt(state.session, formatResumeMessage(findings, error));
      const description = plan.resumes
        ? `Resuming session ${state.session.id}`
        : 'Starting again, as there was no session yet,';
      const cause = error ? 'an API error and ' : '';
      const message = `${description} after ${cause}a pause of ${formatDuration(delayMs)} (attempt ${++attempts}).`;
      state.recordAction({ type: 'resume', at: new Date().toISOString(), rule: findings[0]?.rule, message });
      result = await new Attempt(plan, run).run();
    }
    budget.warnIfUsageIsUnread();
    runResult = createRunResult(result, attempts, run);
    return runResult;
  } finally {
    recorder?.close(runResult);
    guard?.cleanUp();
    await planner.finish();
  }
}

/** Resolves to true if a stop signal or an abort arrived during the delay. */
async function sleepUnlessCancelled(ms: number, { abortSignal, forwardSignals }: RunContext): Promise<boolean> {
  const controller = new AbortController();
  const signals = forwardSignals ? STOP_SIGNALS : [];
  // Under nohup, SIGHUP does not stop the run.
  const onSignal = (name: NodeJS.Signals): unknown =>
    getLaunchState().ignoredSignals.includes(constants.signals[name]) || controller.abort();
  for (const name of signals) process.on(name, onSignal);
  const signal = AbortSignal.any(abortSignal ? [abortSignal, controller.signal] : [controller.signal]);
  await sleep(ms, undefined, { signal }).catch(() => {});
  for (const name of signals) process.off(name, onSignal);
  return signal.aborted;
}

function createRunResult(
  result: AttemptResult,
  attempts: number,
  { state, settings: { mode } }: RunContext,
): RunResult {
  const hasLostOutput = reportLostOutput(result, state);
  const sessions = state.getReports();
  const verdicts = sessions.map((session) => session.verdict);
  const { code: exitCode, signal } = getExitStatus(result, { mode, verdicts, hasLostOutput });
  const run = {
    exitCode,
    signal,
    attempts,
    containment: result.wrapped.containment,
    jobs: maskDeep(result.jobs),
    ...(result.spared.length > 0 && { spared: maskDeep(result.spared) }),
  };
  const verdict = getWorstVerdict(verdicts);
  return { exitCode, signal, verdict, report: { version: 1, sessions, run } };
}

/** True if the agent's stdout could not be written for a reason other than a reader that has exited. */
function reportLostOutput({ wrapped }: AttemptResult, state: RunState): boolean {
  const error = wrapped.getStdoutError() as NodeJS.ErrnoException | undefined;
  if (!error || error.code === 'EPIPE' || error.code === 'ECONNRESET') return false;
  state.warn(`The agent's output could not be written: ${error.message}`);
  return true;
}
