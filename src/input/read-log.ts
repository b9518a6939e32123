import { closeSync, openSync, readSync } from 'node:fs';

/** A chunk may be overwritten once the next one is requested. */
export type Chunks = AsyncIterable<Buffer> | Iterable<Buffer>;

/** Small enough to stay in the CPU cache. */
const CHUNK_BYTES = 128 * 1024;
const bufferPool: Buffer[] = [];

/** Reads a regular file. Synchronous reads into one buffer are several times cheaper than a stream. */
export function* readFileChunks(path: string): Generator<Buffer> {
  const fd = openSync(path, 'r');
  const buffer = bufferPool.pop() ?? Buffer.allocUnsafe(CHUNK_BYTES);
  try {
    for (let size = readSync(fd, buffer); size > 0; size = readSync(fd, buffer)) yield buffer.subarray(0, size);
  } finally {
    bufferPool.push(buffer);
    closeSync(fd);
  }
}

/** A format's signature, as a pattern for the start of the input in Latin-1. */
type Conversion = [signature: RegExp, convert: (chunks: Chunks) => Chunks];

/** The signature of tar ends at this offset. */
const HEAD_BYTES = 262;

/** Outermost first. PowerShell's `>` writes UTF-16. */
// biome-ignore-start lint/suspicious/noControlCharactersInRegex: file signatures
const CONVERSIONS: Conversion[] = [
  [/^\x1f\x8b/, (chunks) => decompress(chunks, 'createGunzip')],
  [/^(?:\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)/, (chunks) => decompress(chunks, 'createZstdDecompress')],
  [/^\xff\xfe/, (chunks) => decodeText(chunks, 'utf-16le')],
  [/^\xfe\xff/, (chunks) => decodeText(chunks, 'utf-16be')],
];

const UNSUPPORTED_FORMATS: [signature: RegExp, name: string, command: string][] = [
  [/^\xfd7zXZ\0/, 'xz', 'xz -dk'],
  [/^PK(?:\x03\x04|\x05\x06)/, 'zip', 'unzip'],
  [/^BZh\d1AY&SY/, 'bzip2', 'bzip2 -dk'],
  [/^7z\xbc\xaf\x27\x1c/, '7z', '7z x'],
  [/^\x04\x22\x4d\x18/, 'lz4', 'lz4 -d'],
  [/^.{256}\0ustar/s, 'tar', 'tar -xf'],
];
// biome-ignore-end lint/suspicious/noControlCharactersInRegex: file signatures

/** Converts `chunks` to UTF-8, detecting the format from its signature. Throws for a known but unsupported format. */
export async function* decodeLog(chunks: Chunks, conversions = CONVERSIONS): AsyncGenerator<Buffer> {
  const iterator = Symbol.asyncIterator in chunks ? chunks[Symbol.asyncIterator]() : chunks[Symbol.iterator]();
  try {
    let head: Buffer = Buffer.alloc(0);
    while (head.length < HEAD_BYTES) {
      if (head.length > 0) head = Buffer.from(head);
      const next = await iterator.next();
      if (next.done) break;
      head = head.length > 0 ? Buffer.concat([head, next.value]) : next.value;
    }
    const headText = head.toString('latin1', 0, HEAD_BYTES);
    const [, name, command] = UNSUPPORTED_FORMATS.find(([signature]) => signature.test(headText)) ?? [];
    if (name)
      throw new Error(`the ${name} format is not supported; extract it with \`${command}\` and scan the result`);
    const conversionIndex = conversions.findIndex(([signature]) => signature.test(headText));
    const convert = conversions[conversionIndex]?.[1];
    const allChunks = prependChunk(head, iterator);
    yield* convert ? decodeLog(convert(allChunks), conversions.slice(conversionIndex + 1)) : allChunks;
  } finally {
    await iterator.return?.();
  }
}

async function* prependChunk(head: Buffer, iterator: AsyncIterator<Buffer> | Iterator<Buffer>): AsyncGenerator<Buffer> {
  yield head;
  for (let next = await iterator.next(); !next.done; next = await iterator.next()) yield next.value;
}

async function* decompress(chunks: Chunks, factory: 'createGunzip' | 'createZstdDecompress'): AsyncGenerator<Buffer> {
  const [zlib, { pipeline }] = await Promise.all([import('node:zlib'), import('node:stream')]);
  async function* copyChunks(): AsyncGenerator<Buffer> {
    for await (const chunk of chunks) yield Buffer.from(chunk);
  }
  // An error in any stage is thrown to the reader of the last stream.
  yield* pipeline(copyChunks(), zlib[factory]({ chunkSize: 128 * 1024 }), () => {});
}

async function* decodeText(chunks: Chunks, encoding: string): AsyncGenerator<Buffer> {
  const decoder = new TextDecoder(encoding);
  for await (const chunk of chunks) yield Buffer.from(decoder.decode(chunk, { stream: true }));
}
