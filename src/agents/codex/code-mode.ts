/** The commands of a code-mode script, from static analysis of its source. */
export interface ScriptSummary {
  /** One entry for each `exec_command` call: `undefined` where the command is computed. */
  commands: (string | undefined)[];
  /** The command session that it polls, if it sends no input and calls no other tool. */
  polledTaskId?: string | undefined;
  yieldMs?: number | undefined;
}

const TOOL_CALL = /\btools\.(\w+)\(/g;
const STRING_LITERAL = ['"', "'", '`'].map((q) => `${q}[^${q}\\\\]*(?:\\\\.[^${q}\\\\]*)*${q}`).join('|');
const LITERAL_COMMAND = new RegExp(`\\s*\\{[^{}]{0,300}?\\bcmd["']?\\s*:\\s*(${STRING_LITERAL})\\s*[,}]`, 'sy');
const ESCAPE = /\\(?:u\{([\da-f]{1,5})\}|u([\da-f]{4})|x([\da-f]{2})|(.))/gis;
const ESCAPED_CHARACTERS: Record<string, string> = {
  n: '\n',
  t: '\t',
  r: '\r',
  b: '\b',
  f: '\f',
  v: '\v',
  0: '\0',
  '\n': '',
};

export function summarizeScript(source: string): ScriptSummary {
  const calls = [...source.matchAll(TOOL_CALL)];
  const commands = calls
    .filter(([, tool]) => tool === 'exec_command')
    .map((call) => readCommandAt(source, call.index + call[0].length));
  const onlyPolls = calls.length === 1 && calls[0]?.[1] === 'write_stdin' && !sendsInput(source);
  if (!onlyPolls) return { commands };
  const yieldMs = readNumberField(source, 'yield_time_ms');
  return { commands, polledTaskId: readNumberField(source, 'session_id')?.toString(), yieldMs };
}

const sendsInput = (source: string): boolean => /\bchars["']?\s*:\s*(?!\s|""|''|``)/.test(source);

function readNumberField(source: string, name: string): number | undefined {
  const digits = new RegExp(`\\b${name}["']?\\s*:\\s*(\\d[\\d_]*)\\s*[,}]`).exec(source)?.[1];
  return digits === undefined ? undefined : Number(digits.replaceAll('_', ''));
}

function readCommandAt(source: string, offset: number): string | undefined {
  LITERAL_COMMAND.lastIndex = offset;
  const literal = LITERAL_COMMAND.exec(source)?.[1];
  if (literal === undefined || (literal.startsWith('`') && literal.replace(ESCAPE, '').includes('${')))
    return undefined;
  return literal.slice(1, -1).replace(ESCAPE, (_, point, unit, byte, character: string) => {
    const hex = point ?? unit ?? byte;
    return hex ? String.fromCodePoint(Number.parseInt(hex, 16)) : (ESCAPED_CHARACTERS[character] ?? character);
  });
}
