import { UsageError } from '../core/usage-error.js';
import { type DamagedJob, JOB_STATUSES, type ListJobsOptions } from './job.js';
import { getProjectDirectory, listProjectDirectories, listSubdirectories } from './store/directories.js';
import { loadJob, type StoredJob } from './store/load.js';
import { findProject } from './store/project.js';

export function selectJobs(options: ListJobsOptions): { jobs: StoredJob[]; damaged: DamagedJob[] } {
  const statuses = [options.status ?? JOB_STATUSES].flat();
  const invalidStatus = statuses.find((status) => !JOB_STATUSES.includes(status));
  if (invalidStatus !== undefined)
    throw new UsageError(`--status: "${invalidStatus}" is not one of ${JOB_STATUSES.join(', ')}`);
  const loadedJobs = selectProjectDirectories(options)
    .flatMap(listSubdirectories)
    .flatMap((nameDirectory) => loadJob(nameDirectory) ?? []);
  const jobs = loadedJobs.filter((job) => 'state' in job).filter(({ status }) => statuses.includes(status));
  return {
    jobs: jobs.sort((a, b) => Date.parse(a.state.startedAt) - Date.parse(b.state.startedAt)),
    damaged: loadedJobs.filter((job) => 'problem' in job),
  };
}

export function selectProjectDirectories({ allProjects, cwd }: ListJobsOptions): string[] {
  return allProjects ? listProjectDirectories() : [getProjectDirectory(findProject(cwd))];
}
