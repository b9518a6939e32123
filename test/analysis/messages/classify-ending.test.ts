import { expect, test } from 'vitest';
import { classifyEnding } from '../../../src/analysis/messages/classify-ending.js';
import { readEndings } from '../../../tools/training/datasets.js';

test.each(readEndings('examples'))('$kind: $text', ({ text, kind }) => {
  expect(classifyEnding(text).kind).toBe(kind);
});

test('returns the deciding sentence as written', () => {
  expect(classifyEnding("Pushed. I couldn't merge it. Sorry.")).toEqual({
    kind: 'unfinished',
    sentence: "I couldn't merge it.",
  });
});

test('ignores quoted text and code', () => {
  expect(classifyEnding('The log says "I could not connect".\n\n> Should I proceed?').kind).toBe('neutral');
});

// Quadratic work on 100,000 characters would exceed the test timeout.
test.each(['i ', '? ', 'killed before it is ', '- a\n'])('finds a request after 100,000 characters of %j', (unit) => {
  expect(classifyEnding(`${unit.repeat(100_000 / unit.length)}\n\nI need your approval.`).kind).toBe('needs-input');
});
