import { expect, test } from 'vitest';
import { mayFailAfterWriter } from '../../../src/analysis/shell/handoff.js';
import { getWaitLayout } from '../../../src/analysis/shell/wait-layout.js';

const LOOP = 'until probe; do sleep 1; done';

test.each([
  [LOOP, 'none', 0],
  [`sleep 5; ${LOOP}; sleep 1`, 'none', 1],
  ['until probe; do sleep 1; sleep 2; done', 'none', 1],
  [`source .venv/bin/activate; ${LOOP}`, 'none', 0],
  [`source .venv/bin/activate; ${LOOP}; deploy`, 'after', 0],
  [`${LOOP}; source deploy.sh`, 'after', 0],
  [`${LOOP}; $NEXT`, 'after', 0],
  [`for i in 1 2; do sleep 1; done; ${LOOP}`, 'before', 1],
])('the sleeps around the wait of %j', (command, ambiguity, extraSleepCount) => {
  expect(getWaitLayout(command)).toMatchObject({ ambiguity, extraSleepCount });
});

test.each([
  ['grep -qE "OK|FAIL" log', { kind: 'file-matches', path: 'log', source: 'OK|FAIL' }],
  ['[ "$(cat status 2>/dev/null)" = done ]', { kind: 'file-equals', path: 'status', text: 'done' }],
  ['[[ -s out ]]', { kind: 'file-test', operator: '-s', path: 'out' }],
  ['grep -qv OK log', { kind: 'unknown' }],
  ['grep -q "O.*K" log', { kind: 'unknown' }],
  ['[ -f out/*.zip ]', { kind: 'unknown' }],
  ['[[ "$(cat status)" == done* ]]', { kind: 'unknown' }],
])('the condition of %j', (probe, operand) => {
  expect(getWaitLayout(`until ${probe}; do sleep 1; done`).condition).toMatchObject({ kind: 'not', operand });
});

test.each([
  ['make > log', false],
  ['npm ci && make 2>&1 | tee log && echo built', false],
  ['make && touch log', false],
  ['submit > log && notify', true],
  ['submit > log; grep -q DONE log', true],
])('whether %j can fail after its writer has succeeded', (command, expected) => {
  expect(mayFailAfterWriter(command, 'log')).toBe(expected);
});
