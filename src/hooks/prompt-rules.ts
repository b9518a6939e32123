import type { RuleId } from '../core/findings.js';
import type { JobAccess } from '../core/job-access.js';

interface Instruction {
  text: string;
  /** Shell commands. Each passes `check`, and a test runs it. */
  examples?: readonly string[];
}

export interface PromptRule extends Instruction {
  /** A finding of any of these rules means that a run violated this prompt rule. */
  preventedRuleIds: readonly RuleId[];
  /** Appended if the agent can use jobs in that way. */
  jobAdvice?: Partial<Record<JobAccess, Instruction>>;
}

export const PROMPT_RULES: readonly PromptRule[] = [
  {
    preventedRuleIds: ['unbounded-loop', 'stuck-watch'],
    text:
      'Give every wait a deadline, in the background too, and treat expiry as a failure. Put the timeout around the ' +
      "whole loop, not the probe. Prefer a tool's own wait, which also ends on failure.",
    examples: [
      "timeout 300 sh -c 'until [ -f build.done ]; do sleep 2; done'",
      'timeout 1800 gh run watch "$RUN_ID" --exit-status',
    ],
  },
  {
    preventedRuleIds: ['abandoned-wait', 'stuck-watch'],
    text:
      'Do not end your turn to wait, unless a task with a deadline is sure to wake you. In an unattended run, the end ' +
      'of your turn can be the end of the run. Get the result first, or say plainly what is unfinished.',
  },
  {
    preventedRuleIds: ['self-matching-wait', 'hopeless-wait'],
    text:
      'Wait on the process, by its pid. A file or a log line never comes if its writer dies, and a search of command ' +
      'lines (pgrep -f, ps | grep) matches your own shell.',
    examples: ['timeout 600 ./build >build.log 2>&1 & wait "$!"; echo "exit $?"'],
  },
  {
    preventedRuleIds: ['endless-command'],
    text: 'Never run a server, a watch mode or a log follower in the foreground without a timeout.',
  },
  {
    preventedRuleIds: ['pipe-holder', 'wrapper-kill'],
    text:
      'Test a server in process where you can. Otherwise start its real executable, not a launcher (npm, mvn, gradle, ' +
      'cargo run, uv run), with its output in a file; probe it a bounded number of times; kill that pid; and confirm ' +
      'that the port is free, all under a timeout.',
    examples: [
      `timeout 120 sh -c 'url=http://localhost:$PORT/; ./server >server.log 2>&1 & pid=$!
  curl -fsS --retry 30 --retry-delay 1 --retry-connrefused "$url"; status=$?
  kill "$pid"; wait "$pid"; ! curl -s -o /dev/null "$url" && exit "$status"'`,
    ],
    jobAdvice: {
      shell: {
        text: 'If stuckwatch is installed, a job does this for any launcher.',
        examples: [
          `stuckwatch job start web -- ./server && stuckwatch job poll web --until-port "$PORT" &&
  curl -fsS -m 10 "http://localhost:$PORT/"; status=$?; stuckwatch job stop web; [ "$status" = 0 ]`,
        ],
      },
      tools: { text: 'Better, use start_job, then poll_job with untilPort, your probe, and stop_job.' },
    },
  },
  {
    preventedRuleIds: ['poll-spin', 'repeated-call', 'no-progress'],
    text: 'When a poll or a call gives the same answer three times, find out why before you repeat it.',
    jobAdvice: {
      shell: {
        text: 'If stuckwatch is installed, run long work as a job, which outlives the call. A poll exits 0 on success, 3 while the job runs.',
        examples: ['stuckwatch job start build --timeout 30m -- ./build', 'stuckwatch job poll build --wait 25s'],
      },
      tools: { text: 'Run long work with start_job, which outlives the call, and wait for it with poll_job.' },
    },
  },
  {
    preventedRuleIds: ['interactive-prompt'],
    text: 'Nobody can answer a question, an editor or a pager. Use the flags that avoid them: --yes, --no-edit, -m.',
  },
  {
    preventedRuleIds: ['orphaned-task', 'orphaned-process'],
    text: 'Before you finish, stop every background task and process that you started, by its id or pid, never by name.',
  },
];

/** Renders `rules` as Markdown, omitting those whose `preventedRuleIds` are all in `disable`. Empty if none remains. */
export function renderPromptRules(
  disable: readonly RuleId[] = [],
  rules: readonly PromptRule[] = PROMPT_RULES,
  jobAccess: JobAccess = 'shell',
): string {
  const items = rules
    .filter(({ preventedRuleIds }) => preventedRuleIds.some((id) => !disable.includes(id)))
    .map(({ text, examples = [], jobAdvice }) => {
      const advice = jobAdvice?.[jobAccess];
      const commands = [...examples, ...(advice?.examples ?? [])];
      const lines = [
        `- ${text}${advice ? ` ${advice.text}` : ''}`,
        ...(commands.length > 0 ? ['```sh', ...commands, '```'] : []),
      ];
      return lines.join('\n').replaceAll('\n', '\n  ');
    });
  return items.length === 0 ? '' : `## Shell commands and waiting\n\n${items.join('\n')}`;
}
