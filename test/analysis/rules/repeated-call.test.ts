import { defineSessionRuleTests } from './timeline.js';

const repeatLines = (count, ...lines) => Array(count).fill(lines).flat();
const FAILING_TEST_RUN = 'runs: npm test => 1 failed';

defineSessionRuleTests('repeated-call', {
  valid: [
    ['three tries', repeatLines(3, FAILING_TEST_RUN), 'open'],
    ['results that change', [1, 2, 3, 4, 5].map((count) => `runs: npm test => ${count} failed`), 'open'],
    [
      'another edit before each try',
      ['a', 'b', 'c', 'd', 'e'].flatMap((file) => [`edits ${file}`, FAILING_TEST_RUN]),
      'open',
    ],
  ],
  invalid: [
    ['four in a row', repeatLines(4, FAILING_TEST_RUN), 'open'],
    ['a cycle', repeatLines(5, 'edits a', FAILING_TEST_RUN), 'open'],
  ],
});
