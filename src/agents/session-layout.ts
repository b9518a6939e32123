import type { AgentTraits } from '../core/agent-traits.js';
import type { JsonRecord } from '../core/json.js';
import type { SubagentLayout } from './agent.js';
import { AGENTS, findAgent } from './index.js';

const SUBAGENT_LAYOUTS: SubagentLayout[] = AGENTS.flatMap(({ subagents }) => subagents ?? []);

/** The names of directories that hold the output of tools, which may quote the events of other runs. */
export const TOOL_OUTPUT_DIRECTORIES: string[] = AGENTS.flatMap((agent) => agent.toolOutputDirectory ?? []);

/** The directory of the subagent logs that belong to `sessionFile`, if `agent` writes such logs. */
export const getSubagentDirectory = (sessionFile: string, agent: AgentTraits): string | undefined =>
  findAgent(agent)?.subagents?.getDirectory(sessionFile);

/** For a file whose agent is not known yet. */
export const getSubagentDirectories = (sessionFile: string): string[] =>
  SUBAGENT_LAYOUTS.map((layout) => layout.getDirectory(sessionFile));

export const isSubagentPath = (path: string): boolean =>
  SUBAGENT_LAYOUTS.some((layout) => layout.pathPattern.test(path));

/** True in a subagent's own log, false in its parent's, and `undefined` if `record` does not show which it is. */
export function isSubagentRecord(record: JsonRecord): boolean | undefined {
  for (const layout of SUBAGENT_LAYOUTS) {
    const result = layout.isSubagentRecord(record);
    if (result !== undefined) return result;
  }
  return undefined;
}

/** The id of the task whose output an agent redirects to `path`, if `path` is such a file. */
export function parseOutputTaskId(path: string): string | undefined {
  return AGENTS.map(({ processAdapter }) => processAdapter.taskOutputPattern?.exec(path)?.[1]).find(Boolean);
}
