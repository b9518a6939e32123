import type { JsonRecord } from '../core/json.js';

/** `cut`: the input ended in the middle of the record. `omitted`: a log collector left out its text. */
export type SkipReason = 'broken' | 'too-large' | 'cut' | 'omitted';

export interface RecordSink {
  /** `line` is where the record starts, `prefix` the text before it, and `prefixTime` the time in that, in epoch ms. */
  onRecord(value: JsonRecord, line: number, prefixTime?: number, prefix?: string): void;
  /** Not called for plain log text. `text` is what was read of the record, if it was buffered. */
  onSkip(line: number, reason: SkipReason, text?: string): void;
  /** The start of a line that is not known to be part of a record, decoded as Latin-1. */
  onText?(text: string, line: number): void;
}
