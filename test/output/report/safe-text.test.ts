import { expect, it } from 'vitest';
import { maskDeep, sanitizeForTerminal, toSingleLine } from '../../../src/output/masking/safe-text.js';

it('masks every string of plain data, and leaves the original alone', () => {
  const data = { list: [{ command: 'API_TOKEN=abc make' }], count: 3, none: null };
  expect(maskDeep(data)).toEqual({ list: [{ command: 'API_TOKEN=[REDACTED] make' }], count: 3, none: null });
  expect(data.list[0].command).toBe('API_TOKEN=abc make');
});

it.each([
  ['\x1b[31mred\x1b[0m', 'red'],
  ['a\r\nb\rc\td', 'a\nb\nc\td'],
  ['a\x08\u202eb', 'a\uFFFD\uFFFDb'],
  ['ok\n  ::error::no', 'ok\n  : :error::no'],
  ['x ##[group] ##vso[task]', 'x # #[group] # #vso[task]'],
  ['std::vector ## 完了 👍', 'std::vector ## 完了 👍'],
])('sanitises %j for a terminal', (text, expected) => {
  expect(sanitizeForTerminal(text)).toBe(expected);
});

it('masks before truncating', () => {
  expect(toSingleLine('get https://me:hunter2hunter2@example.com', 22)).toBe('get https://me:[REDAC…');
});

it('joins lines, and truncates at a character boundary', () => {
  expect(toSingleLine(' a\n\tb ', 10)).toBe('a b');
  expect(toSingleLine('a👍👍', 3)).toBe('a…');
});
