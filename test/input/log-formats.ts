// The formats in which logs are saved. Each function converts JSONL to the file's content.
import { gzipSync } from 'node:zlib';

type LogFormatter = (jsonl: string) => string;

const splitLines = (text: string) => text.split('\n').filter(Boolean);
const parseRecords = (jsonl: string) => splitLines(jsonl).map((line) => JSON.parse(line));
const mapLines = (transform: (line: string, index: number) => string) => (text: string) =>
  `${splitLines(text).map(transform).join('\n')}\n`;
const composeFormatters = (first: LogFormatter, second: LogFormatter) => (text: string) => second(first(text));
const formatTimestamp = (index: number) => new Date(Date.UTC(2026, 6, 1) + index).toISOString();

const createIndenter = (indent: number | string) => mapLines((line) => JSON.stringify(JSON.parse(line), null, indent));
const prettyPrint = createIndenter(2);
const addLoggerPrefix = mapLines((line, index) => `[${formatTimestamp(index)}] [INFO] ${line}`);
const addActionsPrefix = mapLines(
  (line, index) => `agent (22.x)\tRun the agent\t${formatTimestamp(index).replace('Z', '4321Z')} ${line}`,
);
const addComposePrefix = mapLines((line) => `\u001b[36magent-1  | \u001b[0m${line}`);
const toCrlf: LogFormatter = (text) => text.replaceAll('\n', '\r\n');

const NOISE = [
  'Cloning into {repo}... "done',
  '[log_1] sending request {\n  method: \'post\',\n  headers: {\n    "content-type": "text/plain",\n  },\n}',
  '{\n  status: 200,\n  body: [\n    {\n      id: 1\n    }\n  ]\n}',
  'if (ready) {',
  '{"admin":true,"push":true}',
];
const interleaveNoise = (format: LogFormatter) =>
  mapLines((line, index) => `${NOISE[index % NOISE.length]}\n${format(line).trimEnd()}`);

export const reorderKeys = (value: unknown, order: (keys: string[]) => string[]): unknown => {
  if (Array.isArray(value)) return value.map((item) => reorderKeys(item, order));
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(order(Object.keys(value)).map((key) => [key, reorderKeys(Reflect.get(value, key), order)]));
};

export const TEXT_FORMATS = {
  jsonl: (text) => text,
  'no final newline': (text) => text.trimEnd(),
  crlf: toCrlf,
  'byte-order mark': (text) => `\uFEFF${text}`,
  'as Python writes it': mapLines((line) =>
    JSON.stringify(JSON.parse(line), null, 1)
      .replace(/,\n */g, ', ')
      .replace(/\n */g, '')
      .replace(/[^\0-~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`),
  ),
  'sorted keys': mapLines((line) => JSON.stringify(reorderKeys(JSON.parse(line), (keys) => keys.sort()))),
  concatenated: (text) => splitLines(text).join(''),
  array: (text) => JSON.stringify(parseRecords(text)),
  'array with an unknown prefix': (text) => `INFO:runner:${JSON.stringify(parseRecords(text))}`,
  'array with a record a line': (text) => `[\n${splitLines(text).join(',\n')}\n]\n`,
  'pretty array': (text) => JSON.stringify(parseRecords(text), null, 2),
  'pretty array with a prefix': (text) => addLoggerPrefix(JSON.stringify(parseRecords(text), null, 4)),
  pretty: prettyPrint,
  'pretty with tabs and crlf': composeFormatters(createIndenter('\t'), toCrlf),
  'pretty and concatenated': (text) => prettyPrint(text).replaceAll('\n}\n{', '\n}{'),
  'pretty without its indentation': composeFormatters(prettyPrint, (text) => text.replace(/^ +/gm, '')),
  'pretty in colour': composeFormatters(prettyPrint, (text) =>
    text.replace(/^( *)("\w+":|[{}])/gm, '$1\u001b[1;34m$2\u001b[0m'),
  ),
  'pretty amid other text': interleaveNoise(prettyPrint),
  'pretty and prefixed': composeFormatters(prettyPrint, addLoggerPrefix),
  'pretty and prefixed amid other text': composeFormatters(interleaveNoise(prettyPrint), addLoggerPrefix),
  'pretty with the first line prefixed': mapLines(
    (line, index) => `[${formatTimestamp(index)}] [INFO] ${prettyPrint(line).trimEnd()}`,
  ),
  'pretty with other lines inside records': composeFormatters(
    composeFormatters(prettyPrint, addLoggerPrefix),
    mapLines((line, index) =>
      index % 7 === 3 ? `[${formatTimestamp(index)}] [WARN] 3 tasks {busy}, "load\n${line}` : line,
    ),
  ),
  'pretty with an unknown prefix': composeFormatters(
    prettyPrint,
    mapLines((line, index) => `job ${index} => ${line}`),
  ),
  'amid other text': interleaveNoise((line) => line),
  prefixed: addLoggerPrefix,
  'prefixed and split at a fixed width': composeFormatters(
    mapLines((line) => (line.match(/.{1,257}/gsu) as string[]).join('\n')),
    addLoggerPrefix,
  ),
  'gh run view --log': addActionsPrefix,
  'pretty in gh run view --log': composeFormatters(prettyPrint, addActionsPrefix),
  'gh run view --log with quotes in the names': composeFormatters(addActionsPrefix, (text) =>
    text.replaceAll('agent (22.x)\tRun the agent', 'fix "CI"\tRun echo "step": 1'),
  ),
  'docker compose': addComposePrefix,
  'pretty in docker compose': composeFormatters(prettyPrint, addComposePrefix),
  journalctl: mapLines((line) => `Jul  1 03:00:00 runner agent[4021]: ${line}`),
  'server-sent events': mapLines((line) => `event: message\ndata: ${line}\n`),
} satisfies Record<string, LogFormatter>;

export const LOG_FORMATS: Record<string, (jsonl: string) => string | Buffer> = {
  ...TEXT_FORMATS,
  gzip: (text) => gzipSync(text),
  'UTF-16 from PowerShell': (text) => Buffer.from(`\uFEFF${toCrlf(text)}`, 'utf16le'),
  'gzipped UTF-16': (text) => gzipSync(Buffer.from(`\uFEFF${text}`, 'utf16le')),
};
