import { START_JOB_ADVICE } from '../../core/job-access.js';
import { isCertainlyEndless } from '../shell/certain-hang.js';
import { getBlocker, getJobDisposition, isUnderDeadline } from '../shell/lifetime.js';
import { prependProgram } from '../shell/programs/wrappers.js';
import { getAncestors, getOutermostWrapper } from '../shell/syntax/steps.js';
import type { RuleViolation, ShellRule } from './shell-rule.js';

export const endlessCommandRule: ShellRule = {
  id: 'endless-command',
  severity: 'error',
  check: ({ steps, background, shell }) =>
    (background ? [] : steps).flatMap((step): RuleViolation[] => {
      const blocker = getBlocker(step);
      if (blocker?.kind !== 'endless' || isUnderDeadline(step)) return [];
      if (getAncestors(step).some((ancestor) => ancestor.kind === 'job' && getJobDisposition(ancestor) !== 'awaited'))
        return [];
      const isCertain = isCertainlyEndless(blocker, shell);
      if (shell && !isCertain) return [];
      const { role, alternative } = blocker.endless;
      const range = getOutermostWrapper(blocker.step);
      const advice =
        role === 'server'
          ? `Start it as a background task, then poll it a bounded number of times.${START_JOB_ADVICE.shell}`
          : isCertain
            ? 'To watch for a while, put `timeout 30` in front.'
            : 'If it is meant to end, put `timeout` in front, with more time than it can need.';
      const message = `This ${role === 'server' ? 'starts a server' : 'keeps watching'} in the foreground and never ends by itself, so the call does not return.`;
      return [
        {
          range,
          message,
          fix: alternative ? `${alternative} ${advice}` : advice,
          edits: role === 'follower' && isCertain ? [prependProgram(blocker.step, 'timeout 30')] : undefined,
        },
      ];
    }),
};
