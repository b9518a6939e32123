import { summarizeJob } from './describe.js';
import type { DamagedJob, Job, ListJobsOptions } from './job.js';
import { selectJobs } from './select.js';

export interface JobList {
  /** Oldest first. */
  jobs: Job[];
  /** Listed whatever the filter, since their status is unknown. */
  damaged: DamagedJob[];
}

export async function listJobs(options: ListJobsOptions = {}): Promise<JobList> {
  const { jobs, damaged } = selectJobs(options);
  return { jobs: jobs.map(summarizeJob), damaged };
}
