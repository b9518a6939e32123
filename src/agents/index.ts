import type { AgentTraits } from '../core/agent-traits.js';
import type { Agent } from './agent.js';
import { claude } from './claude/index.js';
import { codex } from './codex/index.js';
import { copilot } from './copilot/index.js';
import { gemini } from './gemini/index.js';
import { openclaw } from './openclaw/index.js';
import { opencode } from './opencode/index.js';
import { pi } from './pi/index.js';
import { qwen } from './qwen/index.js';

/** Every agent that stuckwatch can read. One that imitates another's format comes before it. */
export const AGENTS: readonly Agent[] = [qwen, claude, codex, opencode, gemini, copilot, openclaw, pi];

/** The adapter of a session's agent, or `undefined` if the command is no known agent. */
export const findAgent = ({ name }: AgentTraits): Agent | undefined => AGENTS.find((agent) => agent.name === name);

// Large logs are mostly of this agent, so a scan builds only the members of its records that are read.
export { RECORD_PROJECTION } from './claude/projection.js';
export { isIgnoredRecord, isProjectionSufficient } from './claude/record-filters.js';
