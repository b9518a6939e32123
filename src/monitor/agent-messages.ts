import type { AgentError } from '../core/events.js';
import type { Finding } from '../core/findings.js';
import { maskSecrets } from '../output/masking/secrets.js';

const describeFinding = ({ rule, message, command, evidence, fix, replacement }: Finding): string =>
  [
    message,
    ...(rule === 'no-progress' ? evidence : [command && `The command: ${command}`]),
    fix,
    replacement && `For example: ${replacement}`,
  ]
    .flatMap((text) => (text ? maskSecrets(text) : []))
    .join('\n');

/** Text to append to a task's output file before stopping it. The model's notification points only to that file. */
export function formatStopReason(finding: Finding): string {
  const advice =
    finding.rule === 'orphaned-task'
      ? 'Nothing went wrong. Do not start it again; if the job is done, repeat your final answer.'
      : 'Do not start the same wait again. Check the state once, then carry on or report what is blocking you.';
  return `\n[stuckwatch] This command was stopped. ${describeFinding(finding)}\n${advice}\n`;
}

/** The prompt of a resumed session: what was stopped, why, and what to do instead. */
export function formatResumeMessage(findings: readonly Finding[], error?: AgentError): string {
  return [
    'stuckwatch, the supervisor of this unattended run, has resumed your session. Every process that you had started has been stopped, except durable jobs.',
    ...(error
      ? ['Your last turn was interrupted by an error of the model API, and not by anything that you did.']
      : []),
    ...findings
      .slice(0, 3)
      .map((finding) =>
        describeFinding(finding.rule === 'stalled' && !finding.command ? { ...finding, fix: '' } : finding),
      ),
    'Check the current state and finish the task. Do not end your turn to wait: nothing will wake you.',
  ]
    .join('\n\n')
    .replaceAll('\0', '');
}
