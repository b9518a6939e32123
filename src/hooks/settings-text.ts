// Edits a settings file as text, to preserve all other bytes.
import {
  findNodeAtLocation,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from 'jsonc-parser';
import { HOOK_LABEL } from '../agents/hook-adapter.js';
import { asArray, asRecord, asString, type JsonRecord } from '../core/json.js';

/** Matches a manually written stuckwatch hook command. */
const MANUAL_HOOK_COMMAND = /^(?:npx (?:-\S+ )*|\S*\/)?stuckwatch(?:@\S+)? hook$/;

/** Idempotent. Throws if `text` is not a valid settings object. */
export function addHooks(text: string | undefined, entries: Record<string, JsonRecord>, allowComments = false): string {
  const getHooksNode = (json: string): Node | undefined => getMember(parseSettingsTree(json, allowComments), 'hooks');
  if (text === undefined) return `${JSON.stringify({ hooks: toEntryArrays(entries) }, undefined, 2)}\n`;
  let result = text.trim() === '' ? `{}${text}` : text;
  for (const [event, entry] of Object.entries(entries)) {
    const events = getHooksNode(result);
    const list = events && getMember(events, event);
    if (!events) return appendChild(result, parseSettingsTree(result, allowComments), toEntryArrays(entries), 'hooks');
    if (events.type !== 'object') throw new Error('"hooks" is not an object');
    if (list && list.type !== 'array') throw new Error(`"hooks.${event}" is not a list`);
    const existingHandler = list?.children?.flatMap(getHandlers).find(isStuckwatchHandler);
    if (existingHandler) result = updateHandlerCommand(result, existingHandler, asRecord(asArray(entry.hooks)[0]));
    else result = list ? appendChild(result, list, entry) : appendChild(result, events, [entry], event);
  }
  return result;
}

/** The inverse of `addHooks`. Returns `undefined` if `text` contained nothing else. */
export function removeHooks(text: string, allowComments = false): string | undefined {
  if (text.trim() === '') return text;
  const events = getMember(parseSettingsTree(text, allowComments), 'hooks');
  const lists = events?.type === 'object' ? (events.children ?? []).map(({ children }) => children?.[1]) : [];
  let node = lists.flatMap((list) => list?.children?.flatMap(getHandlers) ?? []).find(isStuckwatchHandler);
  if (!node) return text;
  const entry = node.parent?.parent?.parent;
  if (node.parent?.children?.length === 1) node = entry as Node;
  const result = removeWithEmptyAncestors(text, node);
  return result && removeHooks(result, allowComments);
}

/** Sets the member at `path`, and creates the objects above it. Throws if `text` is not a valid settings object. */
export function setMember(text: string | undefined, path: string[], value: unknown, allowComments = false): string {
  const buildNestedValue = (keys: string[]): unknown => keys.reduceRight((inner, key) => ({ [key]: inner }), value);
  if (!text?.trim()) return `${JSON.stringify(buildNestedValue(path), undefined, 2)}\n`;
  let node = parseSettingsTree(text, allowComments);
  for (const [index, key] of path.entries()) {
    if (node.type !== 'object') throw new Error(`"${path.slice(0, index).join('.')}" is not an object`);
    const member = getMember(node, key);
    if (!member) return appendChild(text, node, buildNestedValue(path.slice(index + 1)), key);
    node = member;
  }
  const json = JSON.stringify(value);
  return JSON.stringify(getNodeValue(node)) === json ? text : spliceText(text, node.offset, getEndOffset(node), json);
}

/** The inverse of `setMember`. Returns `undefined` if `text` contained nothing else. */
export function removeMember(text: string, path: string[], allowComments = false): string | undefined {
  const node = text.trim() && findNodeAtLocation(parseSettingsTree(text, allowComments), path);
  return node ? removeWithEmptyAncestors(text, node) : text;
}

function removeWithEmptyAncestors(text: string, target: Node): string | undefined {
  let node = target;
  for (; node.parent; node = node.parent) {
    if (node.parent.type === 'property') continue;
    if (node.parent.children?.length !== 1 || !containsOnlyChild(text, node.parent)) return removeNode(text, node);
  }
  return text.slice(0, node.offset).trim() + text.slice(getEndOffset(node)).trim() === ''
    ? undefined
    : clearContainer(text, node);
}

function parseSettingsTree(text: string, allowComments: boolean): Node {
  const errors: ParseError[] = [];
  const root = parseTree(text.replace(/^\uFEFF/, ' '), errors, { disallowComments: !allowComments });
  const [firstError] = errors;
  if (firstError) {
    const line = text.slice(0, firstError.offset).split('\n').length;
    throw new Error(`it is not valid JSON (${printParseErrorCode(firstError.error)} at line ${line})`);
  }
  if (root?.type !== 'object') throw new Error('it is not a JSON object');
  return root;
}

const toEntryArrays = (entries: Record<string, JsonRecord>): JsonRecord =>
  Object.fromEntries(Object.entries(entries).map(([event, entry]) => [event, [entry]]));

/** For duplicate keys, returns the last value. */
const getMember = (object: Node, name: string): Node | undefined =>
  object.type === 'object'
    ? object.children?.findLast(({ children }) => children?.[0]?.value === name)?.children?.[1]
    : undefined;

const getHandlers = (entry: Node): Node[] => getMember(entry, 'hooks')?.children ?? [];
const getEndOffset = (node: Node): number => node.offset + node.length;
const spliceText = (text: string, from: number, to: number, insertion = ''): string =>
  text.slice(0, from) + insertion + text.slice(to);
const clearContainer = (text: string, container: Node): string =>
  spliceText(text, container.offset + 1, getEndOffset(container) - 1);

function isStuckwatchHandler(handler: Node): boolean {
  const { command, statusMessage, name } = asRecord(handler.type === 'object' && getNodeValue(handler));
  return (statusMessage ?? name) === HOOK_LABEL || MANUAL_HOOK_COMMAND.test(asString(command) ?? '');
}

/** Edits in place, because Codex trusts a hook by its index. Leaves a manually written hook unchanged. */
function updateHandlerCommand(text: string, handler: Node, expected: JsonRecord): string {
  const command = getMember(handler, 'command');
  if (
    !command ||
    command.value === expected.command ||
    !(getMember(handler, 'statusMessage') ?? getMember(handler, 'name'))
  )
    return text;
  return spliceText(text, command.offset, getEndOffset(command), JSON.stringify(expected.command));
}

/** Appends `value` to `container`, with the indentation and line endings of `text`. */
function appendChild(text: string, container: Node, value: unknown, key?: string): string {
  const lastChild = container.children?.at(-1);
  const isCompact = !text.trim().includes('\n') && text.trim().length > 2;
  const indentUnit = isCompact ? '' : (/^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ');
  const lineBreak = isCompact ? '' : text.includes('\r\n') ? '\r\n' : '\n';
  const outerIndent = /^[ \t]*/.exec(text.slice(text.lastIndexOf('\n', container.offset) + 1))?.[0] ?? '';
  const newLine = isCompact ? '' : lineBreak + outerIndent + indentUnit;
  const name = key === undefined ? '' : `${JSON.stringify(key)}:${isCompact ? '' : ' '}`;
  const child = newLine + name + JSON.stringify(value, undefined, indentUnit).replaceAll('\n', newLine);
  if (lastChild) return spliceText(text, getEndOffset(lastChild), getEndOffset(lastChild), `,${child}`);
  // The blank line marks a container that was already present and empty, which `removeHooks` must keep.
  const gap = isCompact ? '  ' : lineBreak + lineBreak + outerIndent;
  return spliceText(text, container.offset + 1, container.offset + 1, child + gap);
}

/** True if `container` has no comment around its only child, and no gap left by `appendChild`. */
function containsOnlyChild(text: string, container: Node): boolean {
  const child = container.children?.[0] as Node;
  const before = text.slice(container.offset + 1, child.offset);
  return (
    before.trim() === '' && /^(?: ?|\r?\n[ \t]*)$/.test(text.slice(getEndOffset(child), getEndOffset(container) - 1))
  );
}

function removeNode(text: string, node: Node): string {
  const container = node.parent as Node;
  const siblings = container.children as Node[];
  const index = siblings.indexOf(node);
  const [previous, next] = [siblings[index - 1], siblings[index + 1]];
  const start = text.slice(0, node.offset).trimEnd().length;
  if (!previous && !next) {
    const gap = /^(?: {2}|(?:\r?\n){2}[ \t]*)/.exec(text.slice(getEndOffset(node)))?.[0] ?? '';
    return spliceText(text, start, getEndOffset(node) + gap.length);
  }
  const comma = findCommaAfter(text, previous ?? node);
  return previous
    ? spliceText(spliceText(text, start, getEndOffset(node)), comma, comma + 1)
    : spliceText(spliceText(text, comma, comma + 1), start, getEndOffset(node));
}

function findCommaAfter(text: string, node: Node): number {
  const triviaPattern = /(?:\s|\/\/.*|\/\*[\s\S]*?\*\/)*/y;
  triviaPattern.lastIndex = getEndOffset(node);
  triviaPattern.exec(text);
  return triviaPattern.lastIndex;
}
