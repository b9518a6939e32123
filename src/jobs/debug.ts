import { toSingleLine } from '../output/masking/safe-text.js';
import { getListeningPorts } from '../process/inspect.js';
import { getCommandLine } from '../process/table.js';
import { describeJob } from './describe.js';
import type { Job, JobScope } from './job.js';
import { readLogTail } from './log/delta.js';
import { takeLastLines } from './log/read.js';
import { findJobProcesses } from './processes.js';
import { requireJob } from './store/load.js';
import { getStatePath } from './store/state-file.js';

export interface JobProcess {
  pid: number;
  ppid: number;
  /** As `ps` shows it: `R` running, `S` sleeping, `D` in the kernel, `T` stopped. */
  state: string;
  /** CPU time of the process and its reaped children. */
  cpuMs: number;
  rssBytes: number;
  /** TCP ports that it listens on. */
  ports: number[];
  command: string;
}

export interface JobDebug extends Job {
  stateFile: string;
  processes: JobProcess[];
  /** The log's last lines. */
  output: string;
}

const TAIL_LIMITS = { lines: 20, characters: 4096 };

/** Returns a job's state, live processes and last output. */
export async function debugJob(name: string, options: JobScope = {}): Promise<JobDebug> {
  const job = requireJob(name, options);
  const liveProcesses = findJobProcesses(job);
  const ports = getListeningPorts(liveProcesses.map(({ pid }) => pid));
  const processes = liveProcesses.map((entry) => {
    const { pid, ppid, state, cpuMs, rssBytes } = entry;
    return {
      pid,
      ppid,
      state,
      cpuMs,
      rssBytes,
      ports: ports.get(pid) ?? [],
      command: toSingleLine(getCommandLine(entry), 300),
    };
  });
  const output = takeLastLines(
    readLogTail(job.directory, job.status !== 'running', TAIL_LIMITS.characters),
    TAIL_LIMITS.lines,
  );
  return { ...describeJob(job), stateFile: getStatePath(job.directory), processes, output };
}
