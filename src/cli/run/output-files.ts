import { closeSync, constants, openSync, writeFileSync } from 'node:fs';
import { UsageError } from '../../core/usage-error.js';

export interface OutputFile {
  write(text: string): void;
  /** Returns the first write error message, if any. */
  close(): string | undefined;
}

/** Call before the agent starts, so that an invalid `path` fails early and a stale report is truncated. */
export function openOutputFile(option: string, path: string): OutputFile {
  const { O_WRONLY, O_CREAT, O_TRUNC, O_APPEND } = constants;
  let fd: number;
  try {
    // Truncating /dev/stderr would empty the file that it is redirected to.
    fd = openSync(path, O_WRONLY | O_CREAT | O_APPEND | (path.startsWith('/dev/') ? 0 : O_TRUNC));
  } catch (error) {
    throw new UsageError(`${option}: cannot write ${path} (${(error as NodeJS.ErrnoException).code})`);
  }
  let writeError: string | undefined;
  return {
    write(text) {
      try {
        writeFileSync(fd, text);
      } catch (error) {
        writeError ??= `${option}: cannot write ${path} (${(error as NodeJS.ErrnoException).code})`;
      }
    },
    close() {
      closeSync(fd);
      return writeError;
    },
  };
}
