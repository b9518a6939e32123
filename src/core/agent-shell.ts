/** The conditions under which an agent's tool runs one command. No supported agent gives the command a terminal. */
export interface AgentShell {
  /** The environment that the command starts with. */
  variables: Readonly<Record<string, string | undefined>>;
  /** True if stdin is open and empty, so that a read blocks. Otherwise it is /dev/null. */
  hasOpenStdin?: boolean;
  /** True if `pgrep -f` does not match the tool's own shell. It still matches a nested `bash -c`. */
  isHiddenFromPgrep?: boolean;
  /** True if the tool kills a background command at the timeout that the model gave it. */
  enforcesBackgroundTimeout?: boolean;
  /** Returns the script `name` of the package.json in `directory`, which is relative to the working directory. */
  readPackageScript?(directory: string, name: string): string | undefined;
}

/** One call of an agent's shell tool. */
export interface ShellCall {
  command: string;
  background?: boolean;
  /** The model gave the tool a timeout. */
  hasTimeout?: boolean;
  /** The tool is sure to end the command at a deadline that the model chose. */
  selfLimiting?: boolean;
}

/** How an agent's shell tool treats a command. */
export interface ShellTool {
  /**
   * How it runs `command`, where that differs from the agent's `env` and a stdin on /dev/null. `version` is the
   * agent's, for a caller that is not a hook and so cannot find it in `env`.
   */
  describeShell?(command: string, env: AgentShell['variables'], version?: string): AgentShell;
  /** Whether its shell tool reads to the end of the output, so that a job that keeps stdout blocks it. */
  waitsForPipes: boolean;
  /** Whether its shell tool returns while a command is running, which is then how servers are started. */
  yieldsRunningCommands: boolean;
}
