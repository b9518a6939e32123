import type { Finding } from '../../core/findings.js';
import { describeStep, describeThread, getSequencesForRule, toSequenceFields } from './repetition-findings.js';
import type { SessionRule } from './session-rule.js';

export const repeatedCallRule: SessionRule = {
  id: 'repeated-call',
  check: (session) =>
    getSequencesForRule(session, 'repeated-call').map(
      (sequence): Finding => ({
        ...toSequenceFields(sequence, 'repeated-call'),
        rule: 'repeated-call',
        severity: 'warning',
        message: `${describeThread(sequence)} made the same call ${sequence.count} times and got the same result.`,
        evidence: sequence.cycle.map(describeStep),
        fix: 'After two identical results, change something before trying again, or stop and report.',
      }),
    ),
};
