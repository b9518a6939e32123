import type { Agent } from '../agent.js';
import { hookAdapter } from './hook-adapter.js';
import { parseInvocation } from './invocation.js';
import { createReader } from './reader.js';
import { findSessionFile, getSessionDirectories } from './session-files.js';

export const pi: Agent = {
  name: 'pi',
  title: 'pi',
  resumesOnTaskEnd: false,
  showsOpenCalls: true,
  lacksShellTimeout: true,
  createReader,
  getSessionDirectories,
  parseInvocation,
  findSessionFile,
  hookAdapter,
  processAdapter: { programPattern: /(?:^|\/)pi(?:-rpc)?$|\/pi-coding-agent\//, isFoundBySessionFile: true },
};
