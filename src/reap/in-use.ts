// Markers are inherited, so a user's processes in a terminal or editor that an agent opened carry them too.
import { basename } from 'node:path';
import { hasProcfs } from '../process/procfs.js';
import { type ProcessInfo, withDescendants } from '../process/table.js';
import type { SystemSnapshot } from './evidence.js';

const SHARED_PROGRAM =
  /^(tmux|screen|zellij|code|code-server|codium|cursor|zed|emacs|[gn]?vim?|nano|ssh-agent|gpg-agent|sshd|dockerd|containerd|cron|systemd|PM2 v[\d.]+)(:|$)/i;
const SHELL = /^-?(ba|da|z|k|fi|t?c)?sh$/;
const TERMINAL_VARIABLES = ['TMUX', 'STY', 'TERM_PROGRAM', 'WINDOWID'];

/** The processes in `marked` that a user may be using. */
export function filterInUse(marked: ProcessInfo[], { environment }: SystemSnapshot): ProcessInfo[] {
  const byPid = new Map(marked.map((entry) => [entry.pid, entry]));
  // A terminal whose session leader is unmarked is only the terminal in which the agent ran.
  const inOwnTerminal = marked.filter(({ hasTerminal, sid }) => hasTerminal && (!hasProcfs() || byPid.has(sid)));
  const hosts = new Set([...inOwnTerminal, ...marked.filter(isInteractiveProgram)]);
  for (const { ppid } of hosts) {
    const parent = byPid.get(ppid);
    if (parent) hosts.add(parent);
  }
  // A process that detached from such a terminal still has the variables that the terminal set.
  for (const { pid, ppid } of inOwnTerminal.filter((entry) => entry.pid === entry.sid)) {
    for (const name of TERMINAL_VARIABLES) {
      const value = environment(pid)[name];
      if (value === undefined || value === environment(ppid)[name]) continue;
      for (const entry of marked) if (environment(entry.pid)[name] === value) hosts.add(entry);
    }
  }
  return withDescendants([...hosts], marked);
}

function isInteractiveProgram({ name, argv: [program = '', ...words] }: ProcessInfo): boolean {
  const isInteractiveShell = SHELL.test(basename(program)) && words.every((word) => /^(-[il]+|--\w+)$/.test(word));
  return isInteractiveShell || SHARED_PROGRAM.test(name);
}
