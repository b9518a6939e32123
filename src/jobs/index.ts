export { type CleanedJobs, type CleanJobsOptions, cleanJobs } from './clean.js';
export { debugJob, type JobDebug, type JobProcess } from './debug.js';
export type {
  DamagedJob,
  Job,
  JobAgent,
  JobCallback,
  JobLog,
  JobProgress,
  JobScope,
  JobStatus,
  ListJobsOptions,
} from './job.js';
export { type JobList, listJobs } from './list.js';
export type { StartJobOptions } from './options.js';
export { type PolledJob, type PollJobOptions, pollJob } from './poll.js';
export { type StartedJob, startJob } from './start.js';
export { type JobLogOptions, jobLog, jobStatus } from './status.js';
export { type StopJobOptions, type StoppedJob, stopJob } from './stop.js';
export { type JobCheck, type VerifiedJob, type VerifyJobOptions, verifyJob } from './verify.js';
