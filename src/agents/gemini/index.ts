import type { Agent } from '../agent.js';
import { ChatFileReader } from './chat-file.js';
import { hookAdapter } from './hook-adapter.js';
import { parseInvocation } from './invocation.js';
import { findSessionFile, getSessionDirectories } from './session-files.js';
import { readDocument, StreamReader } from './stream.js';

export const gemini: Agent = {
  name: 'gemini',
  title: 'Gemini CLI',
  resumesOnTaskEnd: false,
  showsOpenCalls: true,
  reportsUsageLate: true,
  erasesOnTerm: true,
  toolOutputDirectory: 'background-processes',
  createReader() {
    const [stream, chat] = [new StreamReader(), new ChatFileReader()];
    return (record) => chat.read(record) ?? stream.read(record) ?? readDocument(record);
  },
  getSessionDirectories,
  parseInvocation,
  hookAdapter,
  processAdapter: { programPattern: /(?:^|\/)\.?gemini\b[^/]*$|\/gemini-cli\//i },
  findSessionFile,
};
