import { parse, stringify } from 'smol-toml';
import { MCP_SERVER_NAME, type McpLocation } from '../agents/hook-adapter.js';
import { asRecord, type JsonRecord } from '../core/json.js';
import { removeMember, setMember } from './settings-text.js';

/** Adds `server` to the text of a settings file, or removes it if `server` is `undefined`. Other bytes are preserved. */
export function editMcpServer(
  text: string | undefined,
  location: McpLocation,
  server: JsonRecord | undefined,
): string | undefined {
  const path = [...location.memberPath, MCP_SERVER_NAME];
  if (location.format === 'toml') return server ? setTable(text ?? '', path, server) : text && removeTable(text, path);
  const allowComments = location.format === 'jsonc';
  if (!server) return text && removeMember(text, path, allowComments);
  // Member by member, so that what the user has added to the entry stays.
  return Object.entries(server).reduce(
    (result, [key, value]) => setMember(result, [...path, key], value, allowComments),
    text,
  );
}

/** Matches the table at `path` and its subtables, with the blank line before it. */
function createTablePattern(path: string[]): RegExp {
  const header = String.raw`\[${path.map((key) => `"?${key}"?`).join(String.raw`\.`)}(?:\.[^\]\n]+)?\]`;
  return new RegExp(String.raw`(?:^\r?\n)?^${header}.*(?:\r?\n|$)(?:(?:\s*\n)?[ \t]*[^[#\s].*(?:\r?\n|$))*`, 'gm');
}

function setTable(text: string, path: string[], server: JsonRecord): string {
  const existing = asRecord(path.reduce<unknown>((table, key) => asRecord(table)[key], parse(text)));
  const merged = { ...existing, ...server };
  if (JSON.stringify(merged) === JSON.stringify(existing)) return text;
  const rest = text.replace(createTablePattern(path), '');
  const table = stringify(path.reduceRight<JsonRecord>((inner, key) => ({ [key]: inner }), merged));
  const result = `${rest}${rest === '' ? '' : rest.endsWith('\n') ? '\n' : '\n\n'}${table.trim()}\n`;
  // Throws if the file defines the table in another form, such as an inline table.
  parse(result);
  return result;
}

function removeTable(text: string, path: string[]): string | undefined {
  const result = text.replace(createTablePattern(path), '');
  if (result !== text) parse(result);
  return result || undefined;
}
