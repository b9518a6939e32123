import { isUnderDeadline } from '../shell/lifetime.js';
import { findLauncher } from '../shell/programs/launchers.js';
import { hasOption } from '../shell/programs/options.js';
import { isKillCall } from '../shell/programs/read-only-programs.js';
import { prependProgram } from '../shell/programs/wrappers.js';
import { createReplaceEdit, type Edit } from '../shell/syntax/source.js';
import { type Call, getOutermostWrapper, type Job, type Step } from '../shell/syntax/steps.js';
import type { RuleViolation, ShellRule } from './shell-rule.js';

/** Programs that a smoke test runs alongside the server. Killing one by name does not kill the server. */
const AUXILIARY_PROGRAM =
  /^(chrom(e|ium|edriver)|firefox|geckodriver|xvfb|redis-server|postgres|mongod|mysqld|ngrok|kubectl|port-forward|ssh|tail)( |$)/i;

/** Only its forwarding of signals is needed, so the duration must not expire while the job is in use. */
const SIGNAL_FORWARDER = 'timeout 1d';

export const wrapperKillRule: ShellRule = {
  id: 'wrapper-kill',
  severity: 'warning',
  check: ({ steps }) => {
    const calls = steps.filter((step) => step.kind === 'call');
    const lastTreeKillIndex = steps.findLastIndex((step) => step.kind === 'call' && killsDescendants(step));
    const hasJobControl = calls.some((call) => call.program === 'set' && hasOption(call, '-m'));
    const seenJobs = new Set<Job>();
    return calls.filter(isKillCall).flatMap((kill) =>
      kill.args
        .filter(({ value }) => !(hasJobControl && value.startsWith('%')))
        .flatMap((word) => word.jobs)
        .flatMap((job): RuleViolation[] => {
          const launcher = seenJobs.has(job) ? undefined : findLauncher(job);
          seenJobs.add(job);
          // `timeout` forwards a signal to its whole process group.
          if (!launcher || isUnderDeadline(launcher.call) || steps.indexOf(job) < lastTreeKillIndex) return [];
          return [
            {
              range: kill,
              message: `This kills ${launcher.program}, not the program that ${launcher.program} started, which keeps running and keeps its port.`,
              fix: 'Start the real executable and kill that pid. Or start the launcher under `timeout 1d`, which passes the signal on to all that it started.',
              edits: createTimeoutEdits(job, launcher.call, kill),
            },
          ];
        }),
    );
  },
};

/** True if `call` kills a process group, child processes, or by name or port, which includes the server process. */
export function killsDescendants(call: Call): boolean {
  if (/^(pkill|killall|kill-port|tree-kill|fkill)$/.test(call.program))
    return !call.args.some(({ value }) => AUXILIARY_PROGRAM.test(value));
  if (call.program === 'fuser') return hasOption(call, '-k');
  if (!isKillCall(call)) return false;
  const isFedByPipe = getOutermostWrapper(call).program === 'xargs';
  return (
    isFedByPipe ||
    call.args.some(
      ({ value, substitutions, jobs }) =>
        value === '0' || /^-[$`]/.test(value) || (substitutions.length > 0 && jobs.length === 0),
    )
  );
}

function createTimeoutEdits(job: Job, call: Call, kill: Call): Edit[] | undefined {
  const command = getOutermostWrapper(call);
  if (getLastCommand(job.body) !== command) return undefined;
  // `timeout` cannot forward SIGKILL.
  const signals = kill.args.filter(({ value }) => /^-?(9|(SIG)?KILL)$/.test(value));
  const edits = signals.map((word) => createReplaceEdit(word, word.value.startsWith('-') ? '-TERM' : 'TERM'));
  if (job.body === command || command.program === 'exec') return [...edits, prependProgram(call, SIGNAL_FORWARDER)];
  // Without `exec`, `$!` is a subshell.
  const hasSameInsertionPoint = prependProgram(call, '').start === command.name?.start;
  return hasSameInsertionPoint ? [...edits, prependProgram(call, `exec ${SIGNAL_FORWARDER}`)] : undefined;
}

function getLastCommand(step: Step): Step {
  if (step.kind === 'list' || step.kind === 'chain')
    return getLastCommand(step.steps.at(-1) ?? { ...step, kind: 'pipeline' });
  return step.kind === 'wrapper' && !step.name ? getLastCommand(step.body) : step;
}
