// The process table of a system without /proc, through options that macOS and procps share.
import { spawnSync } from 'node:child_process';
import { basename } from 'node:path';
import type { ProcessInfo } from './process-info.js';

// Per platform: the option that adds the CPU time of reaped children, and the column that shows it.
const [CHILD_CPU_OPTION, CPU_TIME_COLUMN] = process.platform === 'linux' ? ['S', 'bsdtime'] : ['-S', 'time'];
const COLUMNS = ['pid', 'ppid', 'pgid', 'state', CPU_TIME_COLUMN, 'rss', 'tty', 'lstart', 'command'];

export function listProcessesWithPs(selectedPid?: number): ProcessInfo[] {
  return runPs([
    CHILD_CPU_OPTION,
    ...getSelectionOptions(selectedPid),
    ...COLUMNS.flatMap((name) => ['-o', `${name}=`]),
  ]).flatMap((line) => {
    const [pid, ppid, pgid, state = 'Z', time = '', rss, tty = '', , month, day, clock, year, ...argv] =
      line.split(/ +/);
    const startedAt = Date.parse(`${day} ${month} ${year} ${clock} UTC`);
    if (state.startsWith('Z') || Number.isNaN(startedAt)) return [];
    return {
      pid: Number(pid),
      ppid: Number(ppid),
      pgid: Number(pgid),
      sid: Number(pgid),
      startTime: startedAt,
      startedAt,
      name: basename(argv[0] ?? ''),
      argv,
      state: state.charAt(0),
      cpuMs: parseCpuTimeMs(time),
      rssBytes: Number(rss) * 1024,
      hasTerminal: !tty.startsWith('?'),
    };
  });
}

/** `ps` appends the environment to the command, separated by spaces, so values with spaces can be truncated. */
export function readEnvironmentsWithPs(selectedPid?: number): Map<number, Record<string, string>> {
  const commands = readCommandsByPid(getSelectionOptions(selectedPid));
  const environments = new Map<number, Record<string, string>>();
  for (const [pid, commandWithEnvironment] of readCommandsByPid([
    process.platform === 'linux' ? 'e' : '-E',
    ...getSelectionOptions(selectedPid),
  ])) {
    // An argument of the form `NAME=value` must not be read as a variable.
    const command = commands.get(pid);
    if (command === undefined || !commandWithEnvironment.startsWith(`${command} `)) continue;
    const pairs = commandWithEnvironment.slice(command.length + 1).split(/ (?=[A-Za-z_]\w*=)/);
    environments.set(pid, toEnvironment(pairs));
  }
  return environments;
}

/** Parses `NAME=value` strings. */
export function toEnvironment(pairs: string[]): Record<string, string> {
  return Object.fromEntries(
    pairs.flatMap((pair) => {
      const separatorIndex = pair.indexOf('=');
      return separatorIndex > 0 ? [[pair.slice(0, separatorIndex), pair.slice(separatorIndex + 1)]] : [];
    }),
  );
}

export function listUserPidsWithPs(uid: number): number[] {
  return runPs(['-A', '-o', 'pid=', '-o', 'uid=']).flatMap((line) => {
    const [pid, owner] = line.split(/ +/).map(Number);
    return owner === uid ? [pid as number] : [];
  });
}

const getSelectionOptions = (pid?: number): string[] => (pid === undefined ? ['-A'] : ['-p', String(pid)]);

function readCommandsByPid(options: string[]): Map<number, string> {
  const lines = runPs([...options, '-o', 'pid=', '-o', 'command=']);
  return new Map(lines.map((line) => [Number.parseInt(line, 10), line.slice(line.indexOf(' ') + 1)]));
}

function runPs(options: string[]): string[] {
  const { stdout, error, signal } = spawnSync('ps', ['-ww', ...options], {
    encoding: 'utf8',
    env: { PATH: `/bin:/usr/bin:${process.env.PATH}`, LC_ALL: 'C', TZ: 'UTC' },
    maxBuffer: 2 ** 28,
    // A separate session, so that Ctrl-C cannot truncate the output.
    ...{ detached: true },
  });
  // An empty result would mean that all processes have exited.
  if (error || signal) throw new Error(`cannot list processes with ps: ${error?.message ?? signal}`);
  return stdout.split('\n').flatMap((line) => line.trim() || []);
}

/** `[days-][hours:]minutes:seconds[.fraction]` */
function parseCpuTimeMs(text: string): number {
  const [seconds = 0, minutes = 0, hours = 0, days = 0] = text.split(/[-:]/).map(Number).reverse();
  return Math.round((((days * 24 + hours) * 60 + minutes) * 60 + seconds) * 1000);
}
