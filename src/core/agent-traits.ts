import type { ShellTool } from './agent-shell.js';

/** The properties of an agent that the analysis depends on. */
export interface AgentTraits {
  /** As in reports: `claude`. */
  name: string;
  /** As in sentences: `Claude Code`. */
  title: string;
  /** True if the end of a background task starts a new turn. If false, a turn that ends on a task abandons it. */
  resumesOnTaskEnd: boolean;
  /** True if the transcript shows a tool call while it runs, and not only after it has ended. */
  showsOpenCalls: boolean;
  /** True if, by default, its shell tool kills a command never or only after the longest wait that is allowed. */
  lacksShellTimeout?: boolean;
  /** True if a headless run kills, after its last turn, even the tasks that are known by their pid. */
  killsTasksAtExit?: boolean;
  /** What the hook assumes of the agent's shell tool. */
  hookAdapter?: ShellTool;
}
