import { createHash } from 'node:crypto';
import { readdirSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createCursor } from '../../src/jobs/log/cursor.js';
import { readLogDelta } from '../../src/jobs/log/delta.js';
import { createProgressParser } from '../../src/jobs/log/progress.js';
import { readLogText, takeLastLines } from '../../src/jobs/log/read.js';
import { listSegments, readRanges } from '../../src/jobs/log/segments.js';
import { createLogWriter } from '../../src/jobs/log/writer.js';
import { createTempDirectory } from '../support/cli.js';

function openLog(maxBytes = 2 ** 25) {
  const directory = createTempDirectory();
  createCursor(directory);
  const writer = createLogWriter(directory, maxBytes);
  const poll = (text: string | Buffer, { isFinal = false, maxLength = 4096 } = {}) => {
    writer.write(Buffer.from(text));
    return readLogDelta(directory, isFinal, maxLength);
  };
  return { directory, writer, poll };
}

/** Returns the concatenated output of three polls, the first after `splitOffset` bytes. */
function pollWithSplit(text: string, splitOffset: number) {
  const { poll, writer } = openLog();
  const bytes = Buffer.from(text);
  const polls = [poll(bytes.subarray(0, splitOffset)), poll(bytes.subarray(splitOffset)), poll('', { isFinal: true })];
  writer.close();
  return polls.map(({ output }) => output).join('');
}

test('stays within maxBytes, and keeps the start and the end byte for byte', async () => {
  const chunks = fc.array(fc.uint8Array({ maxLength: 1500, size: 'max' }), { maxLength: 8 });
  await fc.assert(
    fc.property(chunks, (chunkList) => {
      const { directory, writer } = openLog(2048);
      for (const chunk of chunkList) writer.write(Buffer.from(chunk));
      const allBytes = Buffer.concat(chunkList);
      expect(writer.close()).toEqual({
        bytes: allBytes.length,
        sha256: createHash('sha256').update(allBytes).digest('hex'),
      });
      expect(
        readdirSync(directory).reduce((sum, name) => sum + statSync(join(directory, name)).size, 0),
      ).toBeLessThanOrEqual(2048);
      const ranges = readRanges(listSegments(directory));
      for (const { start, bytes } of ranges) expect(bytes).toEqual(allBytes.subarray(start, start + bytes.length));
      const kept = Buffer.concat(ranges.map(({ bytes }) => bytes));
      if (allBytes.length <= 2048) expect(kept).toEqual(allBytes);
      expect(kept.subarray(0, 1024)).toEqual(allBytes.subarray(0, 1024));
      expect(kept.subarray(-768)).toEqual(allBytes.subarray(-768));
    }),
    { seed: 6, numRuns: 60 },
  );
});

test('continues after a write error, and reports the gap', () => {
  const { directory, writer, poll } = openLog(1024);
  writer.write(Buffer.from('kept\n'.padStart(512, '\n')));
  renameSync(directory, `${directory}.away`);
  writer.write(Buffer.from('lost\n'));
  renameSync(`${directory}.away`, directory);
  expect(poll('cut\nback\n')).toEqual({ output: 'back\n', omittedBytes: 521 });
  expect(writer.close()).toMatchObject({ bytes: 526, error: expect.stringContaining('ENOENT') });
  expect(readLogText(directory, true).trim()).toBe('kept\n[9 bytes of output were not kept]\nback');
});

test('a poll at any byte splits no character and no colour code', () => {
  const text = 'é日本語 🎉🎊 \x1b[1;31mred\x1b[0m a-rather-long-word end';
  for (let splitOffset = 0; splitOffset <= Buffer.byteLength(text); splitOffset++) {
    expect(pollWithSplit(text, splitOffset)).toBe('é日本語 🎉🎊 red a-rather-long-word end');
  }
});

const SECRET = 'Zq8vK2mXw9RtY4nLp7Hc3JdF6sGb1AeU5oQi';

test.each([
  `key ghp_${SECRET} end\n`,
  `Authorization: Bearer ${SECRET}\n`,
  `password: ${SECRET}\n`,
  `https://me:${SECRET}@host/\n`,
  `-----BEGIN RSA PRIVATE KEY-----\n${SECRET}\n${SECRET}\n-----END RSA PRIVATE KEY-----\nend\n`,
])('a poll at any byte shows no more than the first characters of the secret in %j', (text) => {
  for (let splitOffset = 0; splitOffset <= text.length; splitOffset++) {
    const output = pollWithSplit(text, splitOffset);
    expect(output).toContain('REDACTED');
    expect(output).not.toContain(SECRET.slice(0, 12));
    expect(output).not.toContain(SECRET.slice(-4));
  }
});

test('truncation by maxBytes or maxLength exposes no part of a secret', () => {
  for (let shift = 0; shift < 50; shift++) {
    const { directory, poll, writer } = openLog(1024);
    const { output } = poll(' '.repeat(shift) + `key ghp_${SECRET}\n`.repeat(60), {
      isFinal: true,
      maxLength: shift + 1,
    });
    writer.close();
    expect(output + readLogText(directory, true)).not.toMatch(/Zq8v|5oQi/);
  }
});

test('shows a short unfinished line while the job runs', () => {
  const { poll } = openLog();
  expect([poll('Compiling').output, poll(` ${'.'.repeat(30)}`).output]).toEqual(['Compiling', ` ${'.'.repeat(30)}`]);
});

test('shows only the last redraw of a progress bar', () => {
  const { poll } = openLog();
  const bar = Array.from({ length: 5000 }, (_, step) => `\r\x1b[K${step} of 5000`).join('');
  expect(poll(`start\r\n${bar}`)).toEqual({ output: 'start\n4999 of 5000', omittedBytes: 0 });
  expect(poll('\r5000 of 5000\r\ndone\n').output).toBe('5000 of 5000\ndone\n');
});

test('cuts long output to its last whole lines, and counts the rest', () => {
  const text = Array.from({ length: 100_000 }, (_, line) => `line ${line}\n`).join('');
  expect(openLog().poll(text, { maxLength: 25 })).toEqual({
    output: 'line 99998\nline 99999\n',
    omittedBytes: text.length - 22,
  });
  expect(openLog().poll('🎉'.repeat(10), { maxLength: 5 })).toEqual({ output: '🎉🎉', omittedBytes: 32 });
});

test('sanitises terminal and CI runner commands', () => {
  const { output } = openLog().poll('\x1b]0;title\x07\x1b[2Jtext\0\n::error::forged\n');
  expect(output).toBe('text\uFFFD\n: :error::forged\n');
});

test('reads the last progress mark, wherever the chunks are cut', () => {
  const text = Buffer.from('[1/9] a [ 12/ 340] b [5/2] [0/0] [2024/01/02] [3/');
  for (let splitOffset = 0; splitOffset <= text.length; splitOffset++) {
    const read = createProgressParser();
    read(text.subarray(0, splitOffset));
    expect(read(text.subarray(splitOffset))).toEqual({ done: 12, total: 340 });
  }
});

test('the last lines of a long log match those of its full text', () => {
  const { directory, writer } = openLog(2 ** 20);
  writer.write(Buffer.from(Array.from({ length: 200_000 }, (_, line) => `line ${line}\n`).join('')));
  writer.close();
  const fullText = readLogText(directory, true);
  for (const lines of [0, 3, 20_000, 300_000]) {
    expect(readLogText(directory, true, lines) === takeLastLines(fullText, lines), `${lines} lines`).toBe(true);
  }
});

test.each([
  ['a\nb\nc\n', 2, 'b\nc\n'],
  ['a\nb\nc', 1, 'c'],
  ['\na\n', 5, '\na\n'],
  ['a\nb', 0, ''],
  ['', 3, ''],
])('the last lines of %j, %d of them', (text, count, expected) => expect(takeLastLines(text, count)).toBe(expected));
