import { writesFiles } from '../shell/files.js';
import { getBlocker, getJobDisposition, isUnderDeadline } from '../shell/lifetime.js';
import { getIterationSleepMs } from '../shell/loop-bound.js';
import { waitsForProcessExit } from '../shell/process-wait.js';
import { getOperands, getOptionValues } from '../shell/programs/options.js';
import { isKillCall, isReadOnlyCall } from '../shell/programs/read-only-programs.js';
import { isSleepCall } from '../shell/programs/sleep.js';
import { getSourceText } from '../shell/syntax/source.js';
import { collectCalls, getAncestors, type Loop, type Step } from '../shell/syntax/steps.js';
import { getLoopProbes } from '../shell/wait-targets.js';
import { createDeadlineEdits } from './loop-deadline.js';
import type { ShellRule } from './shell-rule.js';

export const unboundedLoopRule: ShellRule = {
  id: 'unbounded-loop',
  severity: 'error',
  check: ({ steps, shell }) => {
    const kills = steps.filter((step) => step.kind === 'call').filter(isKillCall);
    return steps
      .filter(
        (step): step is Loop => getBlocker(step)?.kind === 'loop' && !isUnderDeadline(step) && !isKilledLater(step),
      )
      .filter((loop) => !shell || mayHang(loop))
      .map((loop) => {
        // A long poll interval implies a slow operation, such as CI.
        const seconds = getIterationSleepMs(loop) >= 10_000 || waitsForProcessExit(loop) ? 1800 : 300;
        const nativeWait = suggestNativeWait(loop, seconds);
        return {
          range: loop,
          message: 'This loop has no bound on time or count: if what it waits for never happens, it never ends.',
          fix: `${nativeWait ? `Use \`${nativeWait}\`. Or give` : 'Give'} the loop a deadline, or run all of it under \`timeout ${seconds} bash -c '…'\`, and treat expiry as a failure.`,
          edits: createDeadlineEdits(loop, seconds, kills),
        };
      });
  },
};

const isKilledLater = (step: Step): boolean =>
  getAncestors(step).some((ancestor) => ancestor.kind === 'job' && getJobDisposition(ancestor) === 'killed');

/** The probed tool's own wait command, which also exits when the awaited operation fails. */
function suggestNativeWait(loop: Loop, seconds: number): string | undefined {
  for (const probe of getLoopProbes(loop)) {
    const [noun, verb, id] = getOperands(probe);
    const line = `${probe.program} ${noun?.value} ${verb?.value}`;
    const repo = getOptionValues(probe, '-R --repo')
      .map((word) => ` --repo ${word.value}`)
      .join('');
    if (line.startsWith('gh run '))
      return `timeout ${seconds} gh run watch ${verb?.value === 'view' && id ? getSourceText(id) : 'RUN_ID'}${repo} --exit-status`;
    if (line === 'gh pr checks')
      return `timeout ${seconds} gh pr checks${id ? ` ${getSourceText(id)}` : ''}${repo} --watch --fail-fast`;
    if (line.startsWith('kubectl get ')) return `kubectl wait --for=condition=Ready RESOURCE --timeout=${seconds}s`;
  }
  return undefined;
}

/** False for a loop that ends with a process or with its own work, and for a daemon, which blocks nothing. */
function mayHang(loop: Loop): boolean {
  const bodyCalls = collectCalls(loop.body);
  const hasNoExit =
    collectCalls(loop.test ?? loop).every(({ program }) => /^(true|:|sleep)$/.test(program)) &&
    !bodyCalls.some(({ program }) => /^(break|exit|return)$/.test(program));
  if (hasNoExit)
    return !getAncestors(loop).some((ancestor) => ancestor.kind === 'job' && getJobDisposition(ancestor) === 'left');
  const isWorking =
    !collectCalls(loop).some(isSleepCall) && bodyCalls.some((call) => !isReadOnlyCall(call) || writesFiles(call));
  return !isWorking && !waitsForProcessExit(loop);
}
