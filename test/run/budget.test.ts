import { expect, test } from 'vitest';
import { createUsageState } from '../../src/analysis/session/usage.js';
import { RunBudget } from '../../src/run/budget.js';
import { resolveSettings } from '../../src/run/options.js';

test('each session has its own --max-restarts, which a resume under a new session id does not renew', () => {
  const createSession = () => ({ usage: createUsageState() });
  const log = { session: createSession() };
  const budget = new RunBudget(resolveSettings({ command: ['loop.sh'], maxRestarts: 2 }), log);
  budget.consumeRepair();
  budget.consumeRepair();
  expect(budget.remainingRepairCount).toBe(0);
  log.session = createSession();
  expect(budget.remainingRepairCount).toBe(2);
  budget.consumeResume();
  log.session = createSession();
  expect(budget.remainingRepairCount).toBe(1);
});
