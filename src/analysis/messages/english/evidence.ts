/** The kinds of evidence of a wait, from strongest to weakest. */
export type Evidence =
  /** "I'll wait for CI", "The monitor will wake me". */
  | 'wait'
  /** A wait with no subject, or outstanding delegated work: "Waiting on CI", "Two agents are still running". */
  | 'status'
  /** A commitment conditional on an event: "I'll merge once that is done". */
  | 'follow-up'
  /** The agent's own work is in progress: "The build is still running". */
  | 'running'
  /** Means a wait only in a terse message: "CI is running", "Two to go", "Standing by". */
  | 'hint'
  /** Means a wait only near a pending step of the agent: "No errors so far". */
  | 'sign';

/** Labels of a clause that change the interpretation of nearby evidence. */
export const CLAUSE_CONTEXTS = [
  /** The agent intends to do more: "Then I'll commit". */
  'promises',
  /** A step remains, with no named actor: "The merge depends on it". */
  'leaves-a-step',
  /** The agent put the work in the background itself: "CI is running in the background". */
  'backgrounded',
  /** The user must act next: "Shall I go ahead?", "Please log in". */
  'asks',
  /** Offers additional work, on which the job does not depend: "Anything else in the meantime?". */
  'offers',
  /** What still runs is not the agent's concern: "You can follow it in the log", a server's address. */
  'hands-over',
  /** The job is done: "The PR is ready for review". */
  'finished',
  /** Retracts the previous clause: "Update: it passed". */
  'retracts',
] as const;
export type ClauseContext = (typeof CLAUSE_CONTEXTS)[number];
