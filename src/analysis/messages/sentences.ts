import { regexGroup } from './pattern.js';

/** A sentence outside code blocks and block quotes. */
export type Sentence = {
  /** As written, without its list marker. */
  text: string;
  isListItem: boolean;
  /** The heading, or the line ending in a colon, of the list or table that the sentence is in. */
  listHeading?: string;
};

/** Inline code, strikethrough, and quotations in each language's quotation marks. */
export const QUOTED_SPAN = new RegExp(
  regexGroup`\x60[^\x60]{1,300}\x60|"[^"]{1,300}"|[“„][^“”„]{1,300}[”“]|«[^«»]{1,300}»|「[^「」]{1,300}」|『[^『』]{1,300}』|
    ~~[^~]{1,300}~~|(?<=^|[ (])['‘](?:[^'‘’]|['’](?=[a-z])){1,200}['’](?![a-z])`,
  'g',
);

const QUOTED_SPAN_OR_TERMINATOR = new RegExp(
  `${QUOTED_SPAN.source}|((?<!e\\.g|i\\.e|vs)[.!?…][*_)]{0,3}(?= )|[。！？])`,
  'g',
);
const TERMINATOR_INSIDE_QUOTE = /^[.!?]["”] [A-Z]/;
const FENCE = /^(?:`{3,}(?!.*`)|~{3})/;
const LIST_MARKER = /^(?:[-*+•]|\d{1,3}[.)]) +(?:\[[ xX]\] )?|^\|/;
const HEADING = /^#|^\*\*[^*]+\*\*$|[:：]\**$/;

/** Longer sentences are split, which bounds the cost of every pattern and keeps classification linear. */
const MAX_SENTENCE_LENGTH = 600;

/** Splits Markdown into sentences, leaving out code blocks and block quotes. */
export function splitSentences(markdown: string): Sentence[] {
  const sentences: Sentence[] = [];
  let fence: string | undefined;
  let heading: string | undefined;
  for (const rawLine of markdown.split('\n')) {
    const line = rawLine.trim();
    if (fence !== undefined) {
      if (line.startsWith(fence)) fence = undefined;
      continue;
    }
    fence = FENCE.exec(line)?.[0];
    if (fence !== undefined || line === '' || line.startsWith('>')) continue;
    const body = line.replace(LIST_MARKER, '');
    const isItem = body !== line;
    if (!isItem && heading !== undefined && /^(?: {4}|\t)/.test(rawLine)) continue;
    for (const text of splitLine(body))
      sentences.push({ text, isListItem: isItem, listHeading: isItem ? heading : undefined });
    if (!isItem) heading = HEADING.test(line) ? sentences.at(-1)?.text : undefined;
  }
  return sentences;
}

function splitLine(line: string): string[] {
  const parts: string[] = [];
  let start = 0;
  const splitAt = (end: number): void => {
    for (; start < end; start = Math.min(end, start + MAX_SENTENCE_LENGTH)) {
      const part = line.slice(start, Math.min(end, start + MAX_SENTENCE_LENGTH)).trim();
      if (part !== '') parts.push(part);
    }
  };
  for (const match of line.matchAll(QUOTED_SPAN_OR_TERMINATOR)) {
    const end = match.index + match[0].length;
    if (match[1] !== undefined || TERMINATOR_INSIDE_QUOTE.test(line.slice(end - 2, end + 2))) splitAt(end);
  }
  splitAt(line.length);
  return parts;
}
