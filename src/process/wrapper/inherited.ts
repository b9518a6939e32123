import { isUtf8 } from 'node:buffer';
import { existsSync, readFileSync } from 'node:fs';
import { constants } from 'node:os';
import type { InheritedState } from '../launch.js';
import { toEnvironment } from '../ps.js';

export interface LaunchState extends InheritedState {
  ignoredSignals: number[];
  /** Inherited descriptors above 2. */
  descriptors: number[];
}

let cachedState: LaunchState | undefined;

/**
 * The initial process state that src/cli/launcher.sh recorded; empty in a program that uses the library. The first call
 * also reverts the launcher shell's changes to `process.env`.
 */
export function getLaunchState(): LaunchState {
  cachedState ??= readLaunchState();
  return cachedState;
}

function readLaunchState(): LaunchState {
  const [pid, mask = '', limit, descriptors = '', ...encoded] = process.env.STUCKWATCH_INHERITED?.split('\n') ?? [];
  if (Number(pid) !== process.pid) return { ignoredSignals: [], descriptors: [] };
  delete process.env.STUCKWATCH_INHERITED;
  const environ = Buffer.from(encoded.join(''), 'base64');
  if (environ.length > 0) {
    const original = toEnvironment(environ.toString().split('\0'));
    for (const name of ['PWD', 'OLDPWD', 'SHLVL']) if (!(name in original)) delete process.env[name];
    for (const [name, value] of Object.entries(original)) process.env[name] ??= value;
  }
  const { SIGHUP, SIGINT, SIGQUIT, SIGUSR1, SIGUSR2, SIGPIPE, SIGTERM } = constants.signals;
  const isIgnored = (signal: number): boolean => ((Number.parseInt(mask.slice(-4), 16) >> (signal - 1)) & 1) === 1;
  return {
    // bash always ignores QUIT in itself. A background job ignores it together with INT.
    ignoredSignals: [SIGHUP, SIGINT, SIGQUIT, SIGUSR1, SIGUSR2, SIGPIPE, SIGTERM].filter(
      (signal) => isIgnored(signal) && (signal !== SIGQUIT || isIgnored(SIGINT)),
    ),
    openFilesLimit: Number(limit) || undefined,
    descriptors: descriptors
      .split(' ')
      .map(Number)
      .filter((fd) => fd > 2 && existsSync(`/dev/fd/${fd}`)),
    rawWords: environ.length > 0 ? [readFileSync('/proc/self/cmdline'), environ].flatMap(findNonUtf8Words) : [],
  };
}

function findNonUtf8Words(block: Buffer): string[] {
  const words = isUtf8(block) ? [] : block.toString('latin1').split('\0');
  return words.filter((word) => !isUtf8(Buffer.from(word, 'latin1')));
}
