import { formatDuration } from '../../core/duration.js';
import type { Finding } from '../../core/findings.js';
import { describeStep, describeThread, getSequencesForRule, toSequenceFields } from './repetition-findings.js';
import { JOB_ADVICE, type SessionRule } from './session-rule.js';

export const pollSpinRule: SessionRule = {
  id: 'poll-spin',
  check: (session) =>
    getSequencesForRule(session, 'poll-spin').map((sequence): Finding => {
      const task = sequence.poll?.task;
      const fields = toSequenceFields(sequence, 'poll-spin');
      const { ms = 0 } = fields.lost;
      const durationText = ms >= 1000 ? ` over ${formatDuration(ms)}` : '';
      // No time was lost if the task went on to complete.
      if (task?.end?.status === 'completed') fields.lost.ms = undefined;
      return {
        ...fields,
        ...(task && { taskId: task.id, command: task.command }),
        rule: 'poll-spin',
        severity: 'warning',
        message: `${describeThread(sequence)} polled ${task ? `task ${task.id} ` : ''}${sequence.count} times${durationText}, with no change.`,
        evidence: sequence.cycle.map(describeStep),
        fix: `Wait once, with a deadline, and if it expires, find out why there is no progress. ${JOB_ADVICE}`,
      };
    }),
};
