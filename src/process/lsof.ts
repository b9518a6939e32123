import { spawnSync } from 'node:child_process';

interface LsofFile {
  pid: number;
  /** A number, or a word such as `cwd`. */
  fd: string;
  access: string;
  name: string;
}

/** The open files of these processes that pass all the filters. Empty where lsof is not installed. */
export function runLsof(pids: number[], ...filters: string[]): LsofFile[] {
  if (pids.length === 0) return [];
  const { stdout } = spawnSync('lsof', ['-nPw', '-Fpfan', '-a', '-p', pids.join(), ...filters], {
    encoding: 'utf8',
    env: { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` },
    timeout: 10_000,
    maxBuffer: 2 ** 26,
  });
  const files: LsofFile[] = [];
  const current = { pid: 0, fd: '', access: '' };
  for (const line of stdout?.split('\n') ?? []) {
    const value = line.slice(1);
    if (line[0] === 'p') current.pid = Number(value);
    if (line[0] === 'f') current.fd = value;
    if (line[0] === 'a') current.access = value;
    if (line[0] === 'n') files.push({ ...current, name: value });
  }
  return files;
}
