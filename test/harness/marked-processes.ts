import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

export interface MarkedProcess {
  pid: number;
  command: string;
}

/** The live processes whose environment contains `marker`. Independent of the product's code, which it verifies. */
export function listMarkedProcesses(marker: string): MarkedProcess[] {
  return process.platform === 'linux' ? listFromProc(marker) : listFromPs(marker);
}

/** Repeats until none is left, since a loop may fork while it is being killed. */
export async function killMarkedProcesses(marker: string) {
  for (let remaining = listMarkedProcesses(marker); remaining.length > 0; remaining = listMarkedProcesses(marker)) {
    for (const { pid } of remaining) {
      try {
        process.kill(pid, 'SIGKILL');
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
      }
    }
    await sleep(25);
  }
}

function listFromProc(marker: string) {
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => {
      try {
        if (!readFileSync(`/proc/${pid}/environ`).includes(marker)) return [];
        const command = readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ').trim();
        return [{ pid: Number(pid), command }];
      } catch {
        // The process has exited, or belongs to another user.
        return [];
      }
    });
}

function listFromPs(marker: string) {
  return execFileSync('ps', ['-xwwE', '-o', 'pid=,command='], { encoding: 'utf8', maxBuffer: 2 ** 28 })
    .split('\n')
    .filter((line) => line.includes(marker))
    .map((line) => ({ pid: Number.parseInt(line, 10), command: line.replace(/^\s*\d+ /, '') }));
}
