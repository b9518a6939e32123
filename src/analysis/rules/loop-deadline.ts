import { isReadOnlyCall } from '../shell/programs/read-only-programs.js';
import {
  createAppendEdit,
  createPrependEdit,
  type Edit,
  getSourceText,
  toOutermostRange,
} from '../shell/syntax/source.js';
import {
  type Call,
  collectCalls,
  collectSteps,
  getAncestors,
  isSubshell,
  type Loop,
  type Step,
} from '../shell/syntax/steps.js';

/** Parameters that every inserted command overwrites and that cannot be restored. */
const VOLATILE_PARAMETER = /PIPESTATUS|\$\{?_(?!\w)/i;

/**
 * Returns the edits that make `loop` exit 124 after `seconds`, and change nothing else; `undefined` if there are none.
 * The check runs in the loop's own shell, so that its variables and functions work without a `timeout` program.
 */
export function createDeadlineEdits(loop: Loop, seconds: number, kills: Call[]): Edit[] | undefined {
  const steps = collectSteps(loop);
  if (steps.some((step) => VOLATILE_PARAMETER.test(getSourceText(step))) || continuesAfterExit(loop)) return undefined;
  const name = chooseVariableName(loop);
  // `&& :` keeps a restored non-zero status from triggering `set -e` or an ERR trap.
  const preserveStatus = (text: string): string =>
    steps.some(readsExitStatus) ? `${name}_status=$?; ${text}(exit "$${name}_status") && :; ` : text;
  const start = preserveStatus(`${name}=$(($(date +%s) + ${seconds})); `);
  const onExpiry = `echo "timed out after ${seconds}s" >&2; ${formatCleanup(loop, kills)}exit 124`;
  const gap = /\w/.test(loop.body.source.text.charAt(loop.body.start - 1)) ? ' ' : '';
  const check = createPrependEdit(
    loop.body,
    gap + preserveStatus(`[ "$(date +%s)" -lt "$${name}" ] || { ${onExpiry}; }; `),
  );
  return loop.parent?.kind === 'list'
    ? [createPrependEdit(loop, start), check]
    : [createPrependEdit(loop, `{ ${start}`), check, createAppendEdit(loop, '; }')];
}

function chooseVariableName(loop: Loop): string {
  const depth = getAncestors(loop).filter((step) => step.kind === 'loop').length;
  let name = depth > 1 ? `deadline${depth}` : 'deadline';
  while (toOutermostRange(loop).source.text.includes(name)) name = `wait_${name}`;
  return name;
}

/** `exit` and `return` default to `$?`, and code that cannot be analysed may read it. */
function readsExitStatus(step: Step): boolean {
  if (/\$\{?\?/.test(getSourceText(step))) return true;
  if (step.kind !== 'call') return false;
  return /^(exit|return)$/.test(step.program) ? step.args.length === 0 : /^(source|\.|eval)$/.test(step.program);
}

/** True if `exit` in `loop` ends only a subshell, after which work runs as though the wait had succeeded. */
function continuesAfterExit(loop: Loop): boolean {
  let state: 'exiting' | 'failed' | 'ignored' = 'exiting';
  for (const step of getAncestors(loop)) {
    const { parent } = step;
    if (!parent || parent.kind === 'job') return false;
    if (parent.kind === 'pipeline' && parent.steps.at(-1) !== step) state = 'ignored';
    else if (isSubshell(parent)) state = state === 'ignored' ? state : 'failed';
    else if (state !== 'exiting' && (parent.kind === 'list' || (parent.kind === 'chain' && state === 'ignored'))) {
      const laterCalls = parent.steps.slice(parent.steps.indexOf(step) + 1).flatMap((later) => collectCalls(later));
      if (!laterCalls.every(isReadOnlyCall)) return true;
    }
  }
  return false;
}

/** A timeout skips the rest of the command, so it must kill the jobs that the rest would have killed. */
function formatCleanup(loop: Loop, kills: Call[]): string {
  const later = kills.filter((kill) => kill.source === loop.source && kill.start > loop.end);
  const pids = later
    .flatMap((kill) => kill.args)
    .filter(({ jobs }) => jobs.length > 0 && jobs.every((job) => job.source === loop.source && job.end < loop.start));
  return pids.length > 0 ? `kill -TERM ${[...new Set(pids.map(getSourceText))].join(' ')}; ` : '';
}
