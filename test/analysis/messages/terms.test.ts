import { expect, test } from 'vitest';
import { Dictionary } from '../../../src/analysis/messages/dictionary.js';
import { parseMessage } from '../../../src/analysis/messages/parse-message.js';
import { tokenizeClause } from '../../../src/analysis/messages/terms.js';

const dictionary = new Dictionary({
  I: 'espero',
  WAIT: 'wait espero stand+by 等 等待',
  NOTIFY: 'notif*',
  ONGOING: '*ing',
  PLEASE: '^wait+for',
});

test.each([
  ['a whole word', 'wait waiter', [['WAIT'], []]],
  ['a phrase', 'stand by', [['WAIT']]],
  ['a stem', 'notified', [['NOTIFY']]],
  ['a suffix', 'linking king', [['ONGOING'], []]],
  ['a clause-initial entry', 'wait for wait for', [['PLEASE'], ['WAIT'], []]],
  ['several meanings', 'espero', [['I', 'WAIT']]],
  ['the longest of a script without spaces', '在等待', [[], ['WAIT']]],
  ['amounts', '7 3/5 2 of 2 60%', [['NUMBER'], ['PART'], ['ALL'], ['PART']]],
])('a dictionary finds %s', (_, clause, meanings) => {
  expect(tokenizeClause(clause, [dictionary]).map((term) => term.meanings)).toEqual(meanings);
});

test.each(['Still running.', 'Todavía está corriendo.', 'Läuft noch.', 'まだ実行中です。', '仍在运行。', 'Ещё идёт.'])(
  '%s has the same meanings as in other languages',
  (text) => {
    expect(parseMessage(text).clauses[0].meanings).toEqual(expect.arrayContaining(['STILL', 'RUNNING']));
  },
);

test.each([
  ['It has not returned.', 'LEFT'],
  ['Nothing is running.', 'STOPPED'],
  ['Not sure, it is running.', 'RUNNING'],
])('a negation inverts only the meaning of its own phrase: %s', (text, meaning) => {
  expect(parseMessage(text).clauses[0].meanings.at(-1)).toBe(meaning);
});
