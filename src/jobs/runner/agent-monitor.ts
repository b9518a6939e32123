import { checkRunLimits } from '../../analysis/policy/run-limits.js';
import { resolveLimits } from '../../core/limits.js';
import { type SessionReport, VERDICTS } from '../../core/report.js';
import { detectLaunch } from '../../monitor/launch.js';
import { LiveTranscript } from '../../monitor/live-transcript.js';
import { RunState } from '../../monitor/run-state.js';
import { toSingleLine } from '../../output/masking/safe-text.js';
import type { JobAgent } from '../job.js';
import type { Outcome } from '../store/state.js';
import type { RunnerRequest } from './launch.js';

/** Analyses the transcript of a job that runs an agent. An analysis error stops the analysis, never the job. */
export interface AgentMonitor {
  push(chunk: Buffer): void;
  /** Reads new session file records. Returns a message if a token or cost limit has been reached. */
  poll(getPids: () => number[]): string | undefined;
  /** Returns `undefined` if the job is not an agent run. */
  getSummary(): JobAgent | undefined;
  /** Returns the final summary. Call after the command has exited and its output has closed. */
  end(outcome: Outcome): JobAgent | undefined;
}

/** Parsing stops if this much output contains no agent record, to avoid slowing a verbose command. */
const MAX_DETECTION_BYTES = 4 * 1024 * 1024;

export function createAgentMonitor({ argv, cwd, env, maxTokens, maxCost }: RunnerRequest): AgentMonitor {
  const launch = detectLaunch(argv);
  const isAgentExpected = launch !== undefined || maxTokens !== undefined || maxCost !== undefined;
  // `stalled` is disabled for scripts, whose other steps would look like agent inactivity.
  const runState = new RunState({ limits: resolveLimits(), disable: launch ? [] : ['stalled'] }, launch?.agent);
  const startedAt = Date.now();
  const transcript = new LiveTranscript({
    ...{ launch, env, cwd, startedAt },
    skips: runState.skips,
    onRecord: runState.applyRecord,
  });
  let receivedBytes = 0;

  function getSummary(): JobAgent | undefined {
    if (!isAgentExpected && !transcript.isReadable) return undefined;
    if (transcript.isReadable) runState.runGuarded(() => runState.evaluateRules());
    const agent = summarizeSessions(runState.getReports());
    return isAgentExpected || agent.verdict !== 'unknown' ? agent : undefined;
  }

  runState.applyEvent({ type: 'agent-started', hasExternalInput: false, resumed: launch?.invocation.resumes === true });
  return {
    push(chunk) {
      const shouldParse = isAgentExpected || transcript.isReadable || receivedBytes < MAX_DETECTION_BYTES;
      if (shouldParse) runState.runGuarded(() => transcript.pushStdout(chunk));
      receivedBytes += chunk.length;
    },
    poll(getPids) {
      runState.runGuarded(() => runState.poll(transcript, getPids));
      return checkRunLimits({ tokens: maxTokens, costUsd: maxCost }, { ms: 0, ...runState.getTotalUsage() }).find(
        ({ reached }) => reached,
      )?.message;
    },
    getSummary,
    end(outcome) {
      runState.runGuarded(() => {
        transcript.end();
        // An interrupted run gets the verdict of its partial log.
        if (!('exitCode' in outcome)) runState.applyEvent({ type: 'input-ended' });
        else runState.applyExit(describeFailure(outcome));
      });
      return getSummary();
    },
  };
}

function describeFailure(outcome: Outcome): string | undefined {
  if (outcome.status !== 'failed') return undefined;
  return outcome.signal ? `was ended by ${outcome.signal}` : `exited with status ${outcome.exitCode}`;
}

/** Reports the worst session's verdict and the summed usage of `sessions`. */
function summarizeSessions(sessions: SessionReport[]): JobAgent {
  const getRank = ({ verdict }: SessionReport): number => VERDICTS.indexOf(verdict);
  const { agent, verdict, reason, model } = sessions.reduce((worst, session) =>
    getRank(session) <= getRank(worst) ? session : worst,
  );
  const costUsd = sessions.reduce((sum, { usage }) => sum + (usage.costUsd ?? 0), 0);
  return {
    name: agent,
    verdict,
    reason: toSingleLine(reason, 400),
    ...(model && { model: toSingleLine(model, 100) }),
    tokens: sessions.reduce((sum, { usage }) => sum + usage.tokens, 0),
    ...(costUsd > 0 && { costUsd }),
    ...(sessions.some(({ usage }) => usage.estimated) && { estimated: true }),
  };
}
