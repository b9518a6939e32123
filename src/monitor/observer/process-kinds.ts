import { basename } from 'node:path';
import { AGENTS } from '../../agents/index.js';
import type { ProcessInfo } from '../../process/table.js';

const SHELLS = new Set(['sh', 'bash', 'dash', 'zsh', 'ksh', 'ash']);
/** Programs that wait loops use, and sandbox launchers. */
const WAIT_UTILITIES = new Set([
  ...'sleep tail grep egrep rg ugrep pgrep ps cat tee head awk sed test timeout stdbuf watch inotifywait bwrap'.split(
    ' ',
  ),
  ...AGENTS.flatMap(({ processAdapter }) => processAdapter.sandboxPrograms ?? []),
]);

export const getProgramName = ({ argv, name }: ProcessInfo): string => basename(argv[0] ?? name).replace(/^-/, '');

/** A process of a wait that the command's text does not show: the shell that runs the loop, or one that waits for it. */
export interface WaitMember extends ProcessInfo {
  waitRole?: 'script' | 'ancestor';
}

export const isShell = (entry: ProcessInfo): boolean => SHELLS.has(getProgramName(entry));

export const isSleep = (entry: ProcessInfo): boolean => getProgramName(entry) === 'sleep';

/** The script of `sh -c SCRIPT`, also behind a sandbox's launcher. */
export function getInlineScript({ argv }: ProcessInfo): string | undefined {
  const shellIndex = argv.findIndex((word) => SHELLS.has(basename(word)));
  const options = shellIndex < 0 ? [] : argv.slice(shellIndex + 1);
  const scriptIndex = options.findIndex((word) => !word.startsWith('-'));
  return options.slice(0, Math.max(0, scriptIndex)).some((word) => /^-\w*c/.test(word))
    ? options[scriptIndex]
    : undefined;
}

/** A shell that runs a script file counts as an ordinary program; one that runs the command's own text does not. */
export function isShellOrWaitUtility(entry: WaitMember): boolean {
  if (entry.waitRole) return true;
  const program = getProgramName(entry);
  if (!SHELLS.has(program)) return WAIT_UTILITIES.has(program);
  return getInlineScript(entry) !== undefined || entry.argv.slice(1).every((word) => word.startsWith('-'));
}

const splitWords = (text: string): string[] => text.match(/[\p{L}\p{N}_]+/gu) ?? [];

/** True if `text` contains all words of `command` in order. Agents wrap and requote a command before they run it. */
export function containsWordSequence(text: string, command: string): boolean {
  const expectedWords = splitWords(command);
  let matchCount = 0;
  for (const word of splitWords(text)) if (word === expectedWords[matchCount]) matchCount += 1;
  return expectedWords.length > 0 && matchCount === expectedWords.length;
}

/** True if `entry` is the shell of `command`, or the program that this shell `exec`ed. */
export function runsCommand(entry: ProcessInfo, command: string): boolean {
  const script = getInlineScript(entry);
  if (script !== undefined) return containsWordSequence(script, command);
  return (
    splitWords([getProgramName(entry), ...entry.argv.slice(1)].join(' ')).join(' ') === splitWords(command).join(' ')
  );
}

/** True if `entry` leads a session and runs a part of `command`, as when bash replaces itself with `./job.sh`. */
export function hasReplacedShell(entry: ProcessInfo, command: string): boolean {
  if (entry.pid !== entry.sid) return false;
  // The kernel puts the interpreter of a script, and its options, before the script's path.
  const scriptIndex = entry.argv.findIndex((word, index) => index > 0 && !word.startsWith('-'));
  return [0, scriptIndex].some((index) => {
    const [file = '', ...args] = index < 0 ? [] : entry.argv.slice(index);
    return (index === 0 || file.includes('/')) && containsWordSequence(command, [basename(file), ...args].join(' '));
  });
}
