import type { Verdict } from '../core/report.js';

export const JOB_STATUSES = ['running', 'completed', 'failed', 'timed-out', 'stopped', 'lost'] as const;
export type JobStatus = (typeof JOB_STATUSES)[number];

export interface JobScope {
  /** A directory in the project. Default: the working directory. */
  cwd?: string | undefined;
}

/** The conditions under which a running job is ready. If both are given, both must hold. */
export interface ReadinessOptions {
  /** One of the job's own processes listens on this TCP port. */
  untilPort?: number | undefined;
  /** The job's output so far matches. In a string, `^` and `$` match at every line. */
  untilOutput?: string | RegExp | undefined;
}

export interface JobProgress {
  done: number;
  total: number;
}

/** The transcript summary of a job that runs an agent. */
export interface JobAgent {
  name: string | null;
  verdict: Verdict;
  reason: string;
  model?: string;
  tokens: number;
  costUsd?: number;
  /** The cost comes from list prices, as the agent has not reported one. */
  estimated?: boolean;
}

export interface JobLog {
  /** The raw start of the output. Beyond half of `maxLog`, it continues in sibling `output.OFFSET.log` files. */
  path: string;
  /** Size and hash of all output. These and `keptBytes` and `keptSha256` are set when the job ends. */
  bytes?: number;
  sha256?: string;
  /** Size and hash of the retained output, which differ if the log exceeded `maxLog` or the disk filled up. */
  keptBytes?: number;
  keptSha256?: string;
  /** Why some output could not be written. */
  error?: string;
}

export interface JobCallback {
  /** The rest of the URL is often a secret, and is not stored. */
  origin: string;
  status: 'pending' | 'delivered' | 'failed';
  attempts?: number;
  error?: string;
}

/** What `job status --json` prints. Times are ISO 8601. */
export interface Job {
  name: string;
  /** Differs for each run under the name. */
  id: string;
  status: JobStatus;
  /** Set only if the command exited by itself or could not start (126, 127). */
  exitCode: number | null;
  signal: string | null;
  /** The cause of termination, if `exitCode` does not explain it. */
  reason?: string;
  /** Shell-quoted, with secrets masked. */
  command: string;
  cwd: string;
  project: string;
  startedAt: string;
  endedAt?: string;
  elapsedMs: number;
  timeoutMs: number;
  /** The last `[k/N]` in the output. */
  progress: JobProgress | null;
  /** The command's and the runner's, while the job runs. */
  pid?: number;
  runnerPid?: number;
  /** Processes that stuckwatch terminated: the tree of a stopped job, or the leftovers of a finished command. */
  stopped?: number[];
  /** Processes of an ended job that are still alive. */
  survivors?: number[];
  log: JobLog;
  agent?: JobAgent;
  callback?: JobCallback;
}

/** A job whose state cannot be read. Its files are never changed or deleted. */
export interface DamagedJob {
  name: string;
  file: string;
  problem: string;
}

export interface ListJobsOptions extends JobScope {
  status?: JobStatus | readonly JobStatus[] | undefined;
  allProjects?: boolean | undefined;
}
