import { START_JOB_ADVICE } from '../../core/job-access.js';
import { findBlockers, getAwaitedSteps, getDeclaredDurationMs, getJobDisposition } from '../shell/lifetime.js';
import { findEndlessProgram, isPossibleServer } from '../shell/programs/endless.js';
import { findLauncher } from '../shell/programs/launchers.js';
import { isControlCall, isReadOnlyCall } from '../shell/programs/read-only-programs.js';
import { getAwaitedOutputs } from '../shell/streams.js';
import { createAppendEdit, createPrependEdit, type Edit } from '../shell/syntax/source.js';
import { type Call, collectCalls, collectSteps, hasDeadline, type Job, type Step } from '../shell/syntax/steps.js';
import { getProbedPort } from '../shell/wait-targets.js';
import type { RuleViolation, ShellRule } from './shell-rule.js';
import { killsDescendants } from './wrapper-kill.js';

const LONG_LIVED_THRESHOLD_MS = 120_000;

export const pipeHolderRule: ShellRule = {
  id: 'pipe-holder',
  severity: 'warning',
  check: ({ steps, background, shell }) =>
    (background ? [] : steps).flatMap((job): RuleViolation[] => {
      if (job.kind !== 'job' || getJobDisposition(job) === 'awaited' || !isLongLived(job, steps)) return [];
      if (shell && isTerminated(job, steps)) return [];
      const calls = collectCalls(job.body, (step) => step.kind !== 'call' && step.kind !== 'job');
      const longRunningCalls = calls.filter((call) => !isControlCall(call) || call.program === 'sleep');
      const openDescriptors = [...new Set(longRunningCalls.flatMap(getAwaitedOutputs))].sort();
      if (openDescriptors.length === 0) return [];
      const streams = openDescriptors.map((descriptor) => (descriptor === 1 ? 'stdout' : 'stderr')).join(' and ');
      return [
        {
          range: job,
          message: `This job outlives the command and keeps its ${streams} open, so a tool that reads to the end of the output does not return.`,
          fix: `Send both streams to a file, as in \`COMMAND >server.log 2>&1 &\`.${START_JOB_ADVICE.shell}`,
          edits: createRedirectEdits(job.body, openDescriptors, longRunningCalls.at(-1)),
        },
      ];
    }),
};

/** True if a later kill reaches every process of `job`, which then closes its streams. */
function isTerminated(job: Job, steps: Step[]): boolean {
  if (steps.slice(steps.indexOf(job)).some((step) => step.kind === 'call' && killsDescendants(step))) return true;
  if (getJobDisposition(job) !== 'killed') return false;
  const isSingleCommand = job.body.kind === 'call' || (job.body.kind === 'wrapper' && job.body.location === 'child');
  return hasDeadline(job.body) || (isSingleCommand && collectCalls(job.body).length === 1 && !findLauncher(job));
}

function isLongLived(job: Job, steps: Step[]): boolean {
  if (findBlockers(job.body).length > 0) return true;
  const isKilled = getJobDisposition(job) === 'killed';
  const ms = getDeclaredDurationMs(job.body);
  if (ms > 0) return ms > LONG_LIVED_THRESHOLD_MS && !isKilled;
  const jobSteps = getAwaitedSteps(job.body);
  if (jobSteps.some((step) => step.kind === 'call' && (findEndlessProgram(step) || isPossibleServer(step))))
    return true;
  if (jobSteps.every((step) => step.kind !== 'call' || isReadOnlyCall(step))) return false;
  return (
    jobSteps.some((step) => step.kind === 'wrapper' && /^(nohup|setsid)$/.test(step.program)) ||
    isConnectedToOrDisowned(job, steps)
  );
}

function isConnectedToOrDisowned(job: Job, steps: Step[]): boolean {
  for (const step of steps.slice(steps.indexOf(job) + collectSteps(job).length)) {
    if (step.kind === 'job') return false;
    if (step.kind === 'call' && (step.program === 'disown' || getProbedPort(step) !== undefined)) return true;
  }
  return false;
}

function createRedirectEdits(body: Step, openDescriptors: number[], mainCall: Call | undefined): Edit[] {
  const logRedirect = `>>/tmp/${mainCall?.program.replace(/[^\w.-]/g, '') || 'job'}.log`;
  if (body.kind === 'chain' || body.kind === 'pipeline')
    return [createPrependEdit(body, '{ '), createAppendEdit(body, `; } ${logRedirect} 2>&1`)];
  if (openDescriptors.length === 2) return [createAppendEdit(body, ` ${logRedirect} 2>&1`)];
  return [
    createAppendEdit(
      body,
      openDescriptors[0] === 1 ? ` ${logRedirect}` : body.redirects.length > 0 ? ' 2>&1' : ` 2${logRedirect}`,
    ),
  ];
}
