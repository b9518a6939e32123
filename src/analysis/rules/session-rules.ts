import { abandonedWaitRule } from './abandoned-wait.js';
import { hopelessWaitRule } from './hopeless-wait.js';
import { needsInputRule } from './needs-input.js';
import { noProgressRule } from './no-progress.js';
import { orphanedProcessRule } from './orphaned-process.js';
import { orphanedTaskRule } from './orphaned-task.js';
import { pollSpinRule } from './poll-spin.js';
import { repeatedCallRule } from './repeated-call.js';
import type { SessionRule } from './session-rule.js';
import { stalledRule } from './stalled.js';
import { stuckWatchRule } from './stuck-watch.js';

/** In reporting order. */
export const SESSION_RULES: readonly SessionRule[] = [
  hopelessWaitRule,
  stuckWatchRule,
  stalledRule,
  noProgressRule,
  needsInputRule,
  abandonedWaitRule,
  orphanedTaskRule,
  orphanedProcessRule,
  pollSpinRule,
  repeatedCallRule,
];
