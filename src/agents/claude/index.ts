import type { Agent } from '../agent.js';
import { hookAdapter } from './hook-adapter.js';
import { parseInvocation } from './invocation.js';
import { processAdapter } from './process-adapter.js';
import { createReader } from './reader.js';
import { findSessionFile, getSessionDirectories } from './session-files.js';
import { subagents } from './subagents.js';

export const claude: Agent = {
  name: 'claude',
  title: 'Claude Code',
  resumesOnTaskEnd: true,
  showsOpenCalls: true,
  toolOutputDirectory: 'tool-results',
  subagents,
  createReader,
  getSessionDirectories,
  parseInvocation,
  findSessionFile,
  hookAdapter,
  processAdapter,
};
