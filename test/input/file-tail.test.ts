import { appendFileSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createFileTail } from '../../src/input/file-tail.js';
import { createTempDirectory } from '../support/cli.js';

function followFile(path: string, from = 0) {
  const received = { text: '', resets: 0, maxChunkBytes: 0 };
  const listener = {
    onData(chunk: Buffer) {
      received.text += chunk;
      received.maxChunkBytes = Math.max(received.maxChunkBytes, chunk.length);
    },
    onReset() {
      received.text = '';
      received.resets++;
    },
  };
  return { received, poll: createFileTail(path, listener, { from }).poll };
}

test('after any appends, truncations, rotations and removals, a poll gives the listener the current file content', async () => {
  const step = fc.tuple(
    fc.constantFrom('append', 'append', 'poll', 'poll', 'truncate', 'rotate', 'remove'),
    fc.nat(400),
  );
  const directory = createTempDirectory();
  const path = join(directory, 'log');
  const property = fc.property(fc.array(step, { maxLength: 40, size: 'max' }), (steps) => {
    rmSync(path, { force: true });
    const { received, poll } = followFile(path);
    let content: string | undefined;
    let rewritten = false;
    for (const [index, [action, size]] of [...steps, ['poll', 0] as const].entries()) {
      if (action === 'append') {
        const text = `<${index}>\n`.repeat(size).slice(0, size + 4);
        appendFileSync(path, text);
        content = (content ?? '') + text;
      } else if (action === 'poll') {
        const before = { ...received };
        const hasNewData = poll();
        expect(received.text).toBe(content ?? before.text);
        expect(hasNewData).toBe(received.text !== before.text);
        if (!rewritten) expect(received.resets).toBe(before.resets);
        if (content !== undefined) rewritten = false;
      } else if (content !== undefined) {
        if (action === 'truncate') writeFileSync(path, '');
        else if (action === 'rotate') renameSync(path, `${path}.1`);
        else rmSync(path);
        content = action === 'truncate' ? '' : undefined;
        rewritten = true;
      }
    }
  });
  await fc.assert(property, { seed: 5, numRuns: 300 });
});

test('starts at an offset, and restarts from 0 once the file is shorter than the offset', () => {
  const path = join(createTempDirectory(), 'log');
  writeFileSync(path, 'old\nnew\n');
  const { received, poll } = followFile(path, 4);
  poll();
  expect(received).toMatchObject({ text: 'new\n', resets: 0 });
  writeFileSync(path, 'a\n');
  poll();
  expect(received).toMatchObject({ text: 'a\n', resets: 1 });
});

test('reads a large file in bounded chunks', () => {
  const path = join(createTempDirectory(), 'log');
  writeFileSync(path, 'x'.repeat(3_000_000));
  const { received, poll } = followFile(path);
  poll();
  expect(received.text.length).toBe(3_000_000);
  expect(received.maxChunkBytes).toBeLessThanOrEqual(256 * 1024);
});

test('poll returns false for a directory', () => {
  const path = join(createTempDirectory(), 'log');
  mkdirSync(path);
  expect(followFile(path).poll()).toBe(false);
});
