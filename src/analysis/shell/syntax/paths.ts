import { posix } from 'node:path';
import type { Word } from './steps.js';

export const getBaseName = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

/** Absolute, `~/…`, or relative to the command's initial directory. `undefined` if known only at run time. */
export function resolveWordPath(
  { value, isKnown }: Pick<Word, 'value' | 'isKnown'>,
  cwd: string | undefined,
): string | undefined {
  if (!isKnown || value === '' || value === '-') return undefined;
  const base = /^[/~]/.test(value) ? '' : cwd;
  if (base === undefined || base.length + value.length > 1024) return undefined;
  const path = posix.join(base, value);
  // `~/..` would be normalized to a relative path.
  return (base || value).startsWith('~') && !path.startsWith('~') ? undefined : path;
}
