export type Quoting = 'bare' | 'single' | 'double' | 'heredoc' | 'verbatim' | 'expanded';

/** Part of a word: the source `text` at `start`, and its expanded `value`. */
export interface WordSegment {
  start: number;
  text: string;
  value: string;
  quoting: Quoting;
}

/** Shell source: the command itself, or a script inside it such as the argument of `bash -c`. */
export interface Source {
  text: string;
  outer?: { source: Source; segments: WordSegment[] };
}

export interface SourceRange {
  source: Source;
  start: number;
  end: number;
}

/** Replaces the range with `text`. An empty range is an insertion. */
export interface Edit extends SourceRange {
  text: string;
}

export const getSourceText = ({ source, start, end }: SourceRange): string => source.text.slice(start, end);
export const createReplaceEdit = ({ source, start, end }: SourceRange, text: string): Edit => ({
  source,
  start,
  end,
  text,
});
export const createPrependEdit = ({ source, start }: SourceRange, text: string): Edit => ({
  source,
  start,
  end: start,
  text,
});
export const createAppendEdit = ({ source, end }: SourceRange, text: string): Edit => ({
  source,
  start: end,
  end,
  text,
});

export const quoteShellWord = (text: string): string =>
  /^[\w@%+=:,./-]+$/.test(text) ? text : `'${ESCAPES.single(text)}'`;

export const createNestedSource = (source: Source, segments: WordSegment[]): Source => ({
  text: segments.map((segment) => segment.value).join(''),
  outer: { source, segments },
});

/** Maps `range` to the top-level command text. */
export function toOutermostRange(range: SourceRange): SourceRange {
  return range.source.outer ? toOutermostRange(toOuterRange(range).range) : range;
}

/**
 * Applies `edits` to `command`, escaping each for its quoting context. `undefined` if one is unmappable or overlaps
 * another.
 */
export function applyEdits(command: string, edits: Edit[]): string | undefined {
  const mappedEdits = edits.map(toOutermostEdit);
  if (!mappedEdits.every((edit) => edit !== undefined)) return undefined;
  const distinctEdits = new Map(mappedEdits.map((edit) => [`${edit.start} ${edit.end} ${edit.text}`, edit]));
  let result = '';
  let offset = 0;
  for (const edit of [...distinctEdits.values()].sort((a, b) => a.start - b.start || a.end - b.end)) {
    if (edit.start < offset) return undefined;
    result += command.slice(offset, edit.start) + edit.text;
    offset = edit.end;
  }
  return result + command.slice(offset);
}

const ESCAPES = {
  bare: (text: string): string => text.replace(/[^\w/.-]/g, '\\$&'),
  single: (text: string): string => text.replaceAll("'", "'\\''"),
  double: (text: string): string => text.replace(/[$`"\\]/g, '\\$&'),
  heredoc: (text: string): string => text.replace(/[$`\\]/g, '\\$&'),
  verbatim: (text: string): string => text,
};

function toOutermostEdit(edit: Edit): Edit | undefined {
  if (!edit.source.outer) return edit;
  const { range, quoting } = toOuterRange(edit);
  return quoting === 'expanded' ? undefined : toOutermostEdit(createReplaceEdit(range, ESCAPES[quoting](edit.text)));
}

function toOuterRange({ source, start, end }: SourceRange): { range: SourceRange; quoting: Quoting } {
  const outer = source.outer as NonNullable<Source['outer']>;
  const from = findOffset(outer.segments, start, 'start');
  const to = start === end ? from : findOffset(outer.segments, end, 'end');
  return {
    range: { source: outer.source, start: from.offset, end: Math.max(from.offset, to.offset) },
    quoting: from.quoting === to.quoting ? from.quoting : 'expanded',
  };
}

function findOffset(
  segments: WordSegment[],
  offset: number,
  side: 'start' | 'end',
): { offset: number; quoting: Quoting } {
  let remaining = offset;
  for (const segment of segments) {
    const { start, text, value, quoting } = segment;
    if (remaining > value.length || (remaining === value.length && side === 'start' && segment !== segments.at(-1))) {
      remaining -= value.length;
      continue;
    }
    if (quoting === 'expanded') return { offset: side === 'start' ? start : start + text.length, quoting };
    if (text === value) return { offset: start + remaining, quoting };
    // `text` is `value` with backslash escapes.
    let index = 0;
    for (let valueIndex = 0; valueIndex < remaining; valueIndex++) {
      index = text.startsWith('\\\\', index) ? index + 2 : text.indexOf(value[valueIndex] as string, index) + 1;
    }
    return { offset: start + index, quoting };
  }
  return { offset: 0, quoting: 'expanded' };
}
