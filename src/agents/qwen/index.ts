import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Agent } from '../agent.js';
import { QwenReader } from './reader.js';

/** Only its logs are read. Its command line is not parsed, so `run` treats it as a script that prints events. */
export const qwen: Agent = {
  name: 'qwen',
  title: 'Qwen Code',
  resumesOnTaskEnd: true,
  showsOpenCalls: true,
  createReader() {
    const reader = new QwenReader();
    return (record) => reader.read(record);
  },
  getSessionDirectories: (env) => [join(env.QWEN_HOME || join(env.HOME || homedir(), '.qwen'), 'projects')],
  parseInvocation: () => undefined,
  findSessionFile: () => undefined,
  processAdapter: { programPattern: /(?:^|\/)qwen$|\/qwen-code\//i },
  hookAdapter: {
    readEvent: () => undefined,
    createResponse: () => ({}),
    waitsForPipes: false,
    yieldsRunningCommands: false,
    enableGuard: async () => ({ notices: [] }),
  },
};
