/** How an agent can use jobs in a run: through the MCP tools, through `stuckwatch job` in its shell, or not at all. */
export type JobAccess = 'tools' | 'shell' | 'none';

/** The last sentence of a `fix` that a job can replace. */
export const START_JOB_ADVICE: Record<JobAccess, string> = {
  shell: ' Or run it as a job: `stuckwatch job start NAME -- COMMAND`.',
  tools: ' Or run it as a job, with the start_job tool.',
  none: '',
};
