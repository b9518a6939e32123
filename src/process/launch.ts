import { accessSync, constants, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { encodeRunLimit } from './markers.js';
import { hasProcfs } from './procfs.js';

/** The command cannot be started. `status` is what a shell would exit with. */
export class StartError extends Error {
  override readonly name = 'StartError';
  readonly status: 126 | 127;

  constructor(message: string, status: 126 | 127) {
    super(message);
    this.status = status;
  }
}

/** Process state that Node changes at start-up and that the command must inherit unchanged. */
export interface InheritedState {
  ignoredSignals?: number[];
  openFilesLimit?: number;
  /** Arguments and `NAME=value` pairs that are not valid UTF-8, as Latin-1 strings. */
  rawWords?: string[];
}

// A shell exports these automatically.
const SET_BY_SHELLS = ['PWD', 'OLDPWD', 'SHLVL'];

/**
 * Arguments for a `/bin/sh` that sets the state that Node cannot set for a child and then `exec`s `argv`. Throws a
 * StartError if `argv[0]` is not executable.
 */
export function buildLaunchArguments(
  argv: string[],
  cwd: string,
  env: NodeJS.ProcessEnv,
  runId: string,
  { ignoredSignals = [], openFilesLimit, rawWords = [] }: InheritedState = {},
): string[] {
  assertExecutable(argv[0] ?? '', cwd, env.PATH);
  const limit = encodeRunLimit(runId);
  const setupCommands = [
    // bash calls the limit on locks -x, and dash -w. The hard limit stays, so that a nested run can set its own.
    ...(hasProcfs() ? [`ulimit -Sx ${limit} || ulimit -Sw ${limit}`] : []),
    ...(openFilesLimit ? [`ulimit -Sn ${openFilesLimit}`] : []),
    ...ignoredSignals.map((signal) => `trap '' ${signal}`),
    ...SET_BY_SHELLS.filter((name) => env[name] === undefined).map((name) => `unset ${name}`),
  ];
  const toRawSyntax = createRawWordEncoder(rawWords);
  const droppedVariables: string[] = [];
  for (const [name, value] of Object.entries(env).filter(([, value]) => value !== undefined)) {
    const pair = `${name}=${value}`;
    // dash drops variables with invalid names, such as exported bash functions. `env` restores them.
    if (!/^[A-Za-z_]\w*$/.test(name)) droppedVariables.push(pair);
    else if (pair.includes('\uFFFD')) setupCommands.push(`export ${toRawSyntax(pair) ?? name}`);
  }
  const words =
    droppedVariables.length > 0 && !argv[0]?.includes('=')
      ? ['/usr/bin/env', '--', ...droppedVariables, ...argv]
      : argv;
  const commandText =
    rawWords.length > 0 ? words.map((word, index) => toRawSyntax(word) ?? `"\${${index + 1}}"`).join(' ') : '"$@"';
  return ['-c', `{ ${[':', ...setupCommands].join('; ')}; } 2>/dev/null; exec ${commandText}`, 'stuckwatch', ...words];
}

// The whole script is one argument, which Linux limits to 128 KiB.
const MAX_RAW_SCRIPT_LENGTH = 100_000;

/**
 * Maps a lossily decoded word to shell syntax for its original bytes. Two words can decode alike, so each is used once.
 */
function createRawWordEncoder(rawWords: string[]): (word: string) => string | undefined {
  const unused = rawWords.map((raw) => ({ raw, decoded: Buffer.from(raw, 'latin1').toString() }));
  let remainingLength = MAX_RAW_SCRIPT_LENGTH;
  return (word) => {
    const index = unused.findIndex(({ decoded }) => decoded === word);
    const raw = index < 0 ? undefined : unused.splice(index, 1)[0]?.raw;
    if (raw === undefined) return undefined;
    const format = raw.replace(/[^\w =\n]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`);
    remainingLength -= format.length;
    // Command substitution strips trailing newlines.
    const newlines = raw.slice([...raw].findLastIndex((byte) => byte !== '\n') + 1);
    return remainingLength < 0 ? undefined : `"$(printf '${format}')${newlines}"`;
  };
}

function assertExecutable(
  name: string,
  cwd: string,
  path = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin',
): void {
  const displayName = /^[^\p{Cc}]+$/u.test(name) ? name : JSON.stringify(name);
  if (getFileKind(cwd) !== 'directory') throw new StartError(`${cwd}: no such directory`, 126);
  if (name.includes('/')) {
    const kind = getFileKind(resolve(cwd, name));
    if (kind === 'missing') throw new StartError(`${displayName}: no such file or directory`, 127);
    if (kind !== 'program')
      throw new StartError(`${displayName}: ${kind === 'directory' ? 'is a directory' : 'permission denied'}`, 126);
    return;
  }
  const kinds = path.split(':').map((directory) => getFileKind(resolve(cwd, directory, name)));
  if (kinds.includes('program')) return;
  throw kinds.includes('file')
    ? new StartError(`${displayName}: permission denied`, 126)
    : new StartError(`${displayName}: command not found`, 127);
}

function getFileKind(path: string): 'missing' | 'directory' | 'file' | 'program' {
  let kind: 'missing' | 'file' = 'missing';
  try {
    if (statSync(path).isDirectory()) return 'directory';
    kind = 'file';
    accessSync(path, constants.X_OK);
    return 'program';
  } catch {
    return kind;
  }
}
