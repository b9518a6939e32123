import {
  accessSync,
  chmodSync,
  chownSync,
  constants,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, resolve } from 'node:path';

/** Returns `undefined` if `file` does not exist. Throws on invalid UTF-8, which could not be written back unchanged. */
export function readSettings(file: string): string | undefined {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (stats && !stats.isFile()) throw new Error('it is not a file');
  return stats && new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(readFileSync(file));
}

/** Replaces `file` atomically, or removes it if `text` is `undefined`. Preserves its mode, owner and symlinks. */
export function writeSettings(file: string, text: string | undefined): void {
  const target = resolveSymlinks(file);
  const stats = statSync(target, { throwIfNoEntry: false });
  // A rename would bypass the file's read-only mode.
  if (stats) accessSync(target, constants.W_OK);
  if (text === undefined && target === file) {
    rmSync(file);
    return;
  }
  mkdirSync(dirname(target), { recursive: true });
  const tempPath = `${target}.${process.pid}.tmp`;
  try {
    writeFileSync(tempPath, text ?? '{}\n', { flag: 'wx', flush: true, mode: stats ? 0o600 : 0o666 });
    if (stats && process.getuid?.() === 0) chownSync(tempPath, stats.uid, stats.gid);
    if (stats) chmodSync(tempPath, stats.mode);
    renameSync(tempPath, target);
  } finally {
    rmSync(tempPath, { force: true });
  }
}

export function removeDirectoryIfEmpty(directory: string): void {
  if (lstatSync(directory).isDirectory() && readdirSync(directory).length === 0) rmdirSync(directory);
}

/** Unlike `realpath`, it also follows a link whose target does not exist yet. */
const resolveSymlinks = (path: string): string =>
  lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()
    ? resolveSymlinks(resolve(realpathSync(dirname(path)), readlinkSync(path)))
    : path;
