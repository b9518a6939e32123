// The shell source that a live process executes: its script if it is a shell, and otherwise its command line.
import { readFileSync, statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { bindArguments, inlineSourcedFiles, removeFinishedWaits } from '../../analysis/shell/script-source.js';
import { quoteShellWord } from '../../core/shell-quote.js';
import { getWorkingDirectory, listOpenFiles, readDescriptorField } from '../../process/inspect.js';
import type { ProcessInfo } from '../../process/table.js';
import { getInlineScript, getProgramName, isShell } from './process-kinds.js';

const MAX_SCRIPT_BYTES = 65_536;
const BASH_SCRIPT_FD = 255;
const INTERPRETER = /^(?:node|nodejs|bun|python[\d.]*|ruby|php|perl)$/;
const INSTALLED_PROGRAM = /(?:^|\/)(?:bin|node_modules)\//;

function readScriptBytes(path: string): Buffer | undefined {
  try {
    const stats = statSync(path);
    return stats.isFile() && stats.size <= MAX_SCRIPT_BYTES ? readFileSync(path) : undefined;
  } catch {
    return undefined;
  }
}

const readRelativeFile = (pid: number, path: string): Buffer | undefined =>
  readScriptBytes(resolve(getWorkingDirectory(pid) ?? '/', path));

/** The script file of a shell, followed by the script's arguments. */
function getShellOperands({ argv }: ProcessInfo): string[] {
  const isOptionValue = (index: number): boolean => /^[-+][a-z]*[oO]$/.test(argv[index - 1] ?? '');
  const fileIndex = argv.findIndex((word, index) => index > 0 && !/^[-+]/.test(word) && !isOptionValue(index));
  return fileIndex < 0 ? [] : argv.slice(fileIndex);
}

export const getScriptPath = (shell: ProcessInfo): string | undefined =>
  getInlineScript(shell) === undefined ? getShellOperands(shell)[0] : undefined;

/** The descriptor still names the script after a `cd`, and after the file has been replaced. */
function readScriptFile(shell: ProcessInfo): Buffer | undefined {
  const path = getScriptPath(shell);
  if (path === undefined) return undefined;
  const file = listOpenFiles(shell.pid).findLast(
    ({ fd, target }) => fd === BASH_SCRIPT_FD || (fd >= 10 && basename(target) === basename(path)),
  );
  return file ? readScriptBytes(`/proc/${shell.pid}/fd/${file.fd}`) : readRelativeFile(shell.pid, path);
}

/** Before bash forks, it seeks to the end of the line that it executes. Other shells read ahead, and give `undefined`. */
export function readScriptOffset(shell: ProcessInfo): number | undefined {
  return (getScriptPath(shell) && Number(readDescriptorField(shell.pid, BASH_SCRIPT_FD, 'pos'))) || undefined;
}

/** The command line as shell source, with `jest --watch` in place of `node node_modules/.bin/jest --watch`. */
function getProgramSource(entry: ProcessInfo): string {
  // A program that sets its title, as npm does, has its whole command line in one argument.
  if (entry.argv.length === 1) return entry.argv.join('');
  const [, file = '', ...args] = entry.argv;
  const isInstalled = INTERPRETER.test(getProgramName(entry)) && !file.startsWith('-') && INSTALLED_PROGRAM.test(file);
  const words = isInstalled ? [basename(file).replace(/\.[cm]?js$/, ''), ...args] : entry.argv;
  return words.map(quoteShellWord).join(' ');
}

export const readProcessSource = (entry: ProcessInfo): string =>
  isShell(entry) ? (getInlineScript(entry) ?? readScriptFile(entry)?.toString() ?? '') : getProgramSource(entry);

export const withSourcedFiles = ({ pid }: ProcessInfo, text: string): string =>
  inlineSourcedFiles(text, (path) => readRelativeFile(pid, path)?.toString());

/** The part of its script that `shell` can be executing at `offset`, with its arguments and the files that it sources. */
export function readActiveScript(shell: ProcessInfo, offset: number | undefined): string {
  const text = getInlineScript(shell) ?? readScriptFile(shell)?.subarray(0, offset).toString() ?? '';
  const expanded = withSourcedFiles(shell, text);
  const active = offset === undefined ? expanded : removeFinishedWaits(expanded);
  return getScriptPath(shell) === undefined ? active : bindArguments(active, getShellOperands(shell).slice(1));
}
