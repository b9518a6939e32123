import type { Argv } from 'yargs';

/** Each file in `commands/` exports one as `command`. */
export interface Command {
  /** `trailingArgs` holds the arguments after `--`, unparsed: yargs would convert `1.10` to `1.1`. */
  register(parser: Argv, trailingArgs: string[]): void;
  /** The exit code for a usage error or an internal error. */
  failureExitCode?: number;
}
