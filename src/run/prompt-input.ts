import { PassThrough, Readable } from 'node:stream';

/** Far more than a model can take as a prompt. */
const MAX_PROMPT_BYTES = 16 * 1024 * 1024;

/** Forwards stdin and keeps a copy, to replay the prompt if an attempt ends before it has a session. */
export class PromptInput {
  readonly stream = new PassThrough();
  readonly #source: Readable;
  readonly #chunks: Buffer[] = [];
  #byteCount = 0;

  constructor(source: Readable) {
    this.#source = source;
    source
      .on('data', this.#storeChunk)
      .once('error', () => this.stream.end())
      .pipe(this.stream);
  }

  /** A stream of the input received so far. `undefined` if that exceeded `MAX_PROMPT_BYTES`. */
  replay(): Readable | undefined {
    return this.#byteCount > MAX_PROMPT_BYTES ? undefined : Readable.from(this.#chunks, { objectMode: false });
  }

  get isEmpty(): boolean {
    return this.#byteCount === 0;
  }

  close(): void {
    this.#source.off('data', this.#storeChunk).unpipe(this.stream).pause();
  }

  readonly #storeChunk = (chunk: Buffer | string): void => {
    this.#byteCount += chunk.length;
    if (this.#byteCount <= MAX_PROMPT_BYTES) this.#chunks.push(Buffer.from(chunk));
  };
}
