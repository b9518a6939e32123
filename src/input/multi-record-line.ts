import { createRequire } from 'node:module';
import { StringDecoder } from 'node:string_decoder';
import type { Assembler } from 'stream-json/core/assembler.js';
import type { Token } from 'stream-json/core/parser.js';
import { asRecord } from '../core/json.js';
import { MAX_NESTING, MAX_RECORD_BYTES } from './limits.js';
import type { RecordSink } from './sink.js';

const SLICE_BYTES = 64 * 1024;
const NEXT_RECORD = /^[\s,[\]]*(?=\{\s*")/;

interface RecordParseState {
  tokenize(text: string): { values?: Token[] };
  /** Cleared once the record exceeds a limit; its tokens are then only counted. */
  assembler: Assembler | undefined;
  depth: number;
  size: number;
  /** The first fragment of the record. */
  head: string;
  text: string;
}

/**
 * Streams one line of any length that contains many records, as an array or concatenated. Buffers one record at a time.
 */
export class MultiRecordLine {
  private readonly decoder = new StringDecoder();
  private state: RecordParseState | undefined;
  private pendingSeparators = '';
  private hasParseError = false;

  constructor(
    private readonly sink: RecordSink,
    private readonly line: number,
    private readonly timestamp: number | undefined,
  ) {}

  push(bytes: Buffer, start: number, end: number): void {
    for (let offset = start; offset < end; offset += SLICE_BYTES) {
      const text = this.decoder.write(bytes.subarray(offset, Math.min(end, offset + SLICE_BYTES)));
      // A record can end only at the end of a fragment, so an error in the next fragment does not affect it.
      for (const fragment of text.split(/(?<=\})/)) this.parseFragment(fragment);
    }
  }

  end(reason: 'broken' | 'cut'): void {
    if (this.state?.assembler && !this.hasParseError) this.sink.onSkip(this.line, reason, this.state.head);
  }

  private parseFragment(fragment: string): void {
    let text = fragment;
    if (!this.state) {
      text = this.pendingSeparators + fragment;
      const separators = NEXT_RECORD.exec(text)?.[0];
      this.pendingSeparators = separators === undefined && /^[\s,[\]{]{1,100}$/.test(text) ? text : '';
      if (separators === undefined) return;
      text = text.slice(separators.length);
      this.state = createParseState(text);
    }
    const { state } = this;
    let tokens: Token[];
    try {
      tokens = state.tokenize(text).values ?? [];
    } catch {
      // The remainder of a malformed record throws repeatedly until the next record starts.
      if (!this.hasParseError && state.assembler) this.sink.onSkip(this.line, 'broken', state.head);
      this.hasParseError = true;
      this.state = undefined;
      return;
    }
    state.size += Buffer.byteLength(text);
    for (const token of tokens) this.consumeToken(state, token);
    if (state.depth > 0) return;
    this.state = undefined;
    if (state.assembler) this.sink.onRecord(asRecord(state.assembler.current), this.line, this.timestamp);
  }

  private consumeToken(state: RecordParseState, token: Token): void {
    if (token.name === 'startObject' || token.name === 'startArray') state.depth++;
    else if (token.name === 'endObject' || token.name === 'endArray') state.depth--;
    const { assembler } = state;
    if (!assembler) return;
    if (state.depth > MAX_NESTING || state.size > MAX_RECORD_BYTES) {
      state.assembler = undefined;
      this.sink.onSkip(this.line, 'too-large', state.head);
    } else if (token.name === 'stringChunk') state.text += token.value;
    else if (token.name !== 'endString') assembler.consume(token);
    else {
      assembler.consume({ name: 'stringValue', value: state.text });
      state.text = '';
    }
  }
}

let streamJson: { jsonParser(options: object): RecordParseState['tokenize']; Assembler: typeof Assembler } | undefined;

/** stream-json is loaded on first use, by `require` because framing is synchronous. */
function createParseState(head: string): RecordParseState {
  if (!streamJson) {
    const require = createRequire(import.meta.url);
    const { jsonParser } = require('stream-json/core/parser.js');
    streamJson = { jsonParser, Assembler: require('stream-json/core/assembler.js').Assembler };
  }
  // Strings are streamed in chunks, so that an oversized one is never buffered.
  const options = {
    streamValues: false,
    packStrings: false,
    maxDepth: MAX_NESTING * 100,
    maxPackedLength: MAX_RECORD_BYTES,
  };
  return {
    tokenize: streamJson.jsonParser(options),
    assembler: new streamJson.Assembler(),
    depth: 0,
    size: 0,
    head,
    text: '',
  };
}
