import type { Action } from './actions.js';
import type { Finding } from './findings.js';
import type { TaskReport } from './report.js';

/** A notification about a live session, with secrets masked. */
export type RunEvent =
  | { event: 'finding'; sessionId: string | null; finding: Finding }
  | { event: 'action'; sessionId: string | null; action: Action }
  | { event: 'turn-end'; sessionId: string | null; tasks: TaskReport[] }
  | { event: 'warning'; sessionId: string | null; message: string };
