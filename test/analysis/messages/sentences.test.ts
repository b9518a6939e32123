import { expect, test } from 'vitest';
import { splitSentences } from '../../../src/analysis/messages/sentences.js';

const getSentenceTexts = (markdown) => splitSentences(markdown).map(({ text }) => text);

test.each([
  ['One. Two! Three?', ['One.', 'Two!', 'Three?']],
  ['Bump to 1.2.3, e.g. in a.ts. Done.', ['Bump to 1.2.3, e.g. in a.ts.', 'Done.']],
  ['It says "Stop. Now" twice. Run `a. b`.', ['It says "Stop. Now" twice.', 'Run `a. b`.']],
  ['It says "stop." Then it exits.', ['It says "stop."', 'Then it exits.']],
  ['完成。还有一个。', ['完成。', '还有一个。']],
  ['A\r\n```sh\r\nb\r\n```\r\n> c\r\nD', ['A', 'D']],
  ['A\n```\nnever closed', ['A']],
])('splits %j', (markdown, expected) => {
  expect(getSentenceTexts(markdown)).toEqual(expected);
});

test('list items carry their list heading', () => {
  expect(splitSentences('How it works:\n\n1. First\n- Second\n\nAfter\n- Third')).toEqual([
    { text: 'How it works:', isListItem: false },
    { text: 'First', isListItem: true, listHeading: 'How it works:' },
    { text: 'Second', isListItem: true, listHeading: 'How it works:' },
    { text: 'After', isListItem: false },
    { text: 'Third', isListItem: true },
  ]);
});

test('no sentence is longer than 600 characters, and none of the text is lost', () => {
  expect(getSentenceTexts('x'.repeat(1500)).map((text) => text.length)).toEqual([600, 600, 300]);
});
