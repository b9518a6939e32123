import type { ScriptStep, ToolCall } from '../script.js';

// biome-ignore lint/suspicious/noExplicitAny: request bodies are the CLIs' own, and only a few fields are read
export type Json = any;

export type Reply = Extract<ScriptStep, { kind: 'say' | 'tool' | 'code' }>;

export interface Conversation {
  system: string;
  tools: string[];
  messages: { fromModel: boolean; text: string }[];
}

export interface Protocol {
  path: RegExp;
  parseRequest(body: Json): Conversation;
  /** The tool call with which this protocol's agent runs a shell command. */
  createShellCall(
    step: Extract<ScriptStep, { kind: 'shell' }>,
    tools: string[],
  ): ToolCall | Extract<ScriptStep, { kind: 'code' }>;
  /** The server-sent events of one reply. */
  createEvents(reply: Reply, id: string, body: Json): (object | string)[];
}

/** The token usage reported for every reply. */
export const USAGE = { input: 1000, output: 50, total: 1050 };

/** Concatenates the text in the nested blocks, parts and tool results of any protocol. */
export function extractText(value: Json): string {
  if (typeof value === 'string') return value;
  if (Array.isArray(value)) return value.map(extractText).filter(Boolean).join('\n');
  if (!value) return '';
  return extractText(
    value.text ?? value.content ?? value.parts ?? value.output ?? value.error ?? value.functionResponse?.response,
  );
}
