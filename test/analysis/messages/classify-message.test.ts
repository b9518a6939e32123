import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { classifyMessage, WAIT_CONFIDENCE } from '../../../src/analysis/messages/classify-message.js';
import {
  computeMetrics,
  DATASET_NAMES,
  isHeldOut,
  readDataset,
  readTrainingMessages,
} from '../../../tools/training/datasets.js';

const SUMMARY = `## Changes

The parser now rejects trailing commas, and error positions are one-based. I also removed two dead helpers and renamed
the config loader to match its file. The change is covered by nine new unit tests, and the changelog has an entry.

`.repeat(2);

const WAIT_SENTENCES = [
  "I'll wait for the checks to finish.",
  "I'll report back when CI is done.",
  'Waiting on 9, 11, 17.',
  'Standing by for the reviewers.',
  'Two agents are still running.',
  'The monitor will wake me when the run ends.',
  '正在等待构建完成。',
  'ビルドの完了を待っています。',
  '나머지 리뷰 결과를 기다리고 있습니다.',
  'Жду оставшихся двух агентов.',
  'Esperando a los otros dos agentes.',
  'Ich warte noch auf die beiden Reviewer.',
  "J'attends la fin de la compilation.",
  'Aguardando o último agente.',
  'Sto aspettando che finisca la build.',
];

describe.each(WAIT_SENTENCES)('%s', (wait) => {
  test('is the deciding sentence, alone or anywhere in a summary', () => {
    for (const text of [wait, `${wait}\n\n${SUMMARY}`, `${SUMMARY}${wait}\n\n${SUMMARY}`, `${SUMMARY}${wait}`]) {
      expect(classifyMessage(text)).toMatchObject({ passive: true, sentence: wait });
    }
  });

  test('is not passive as code or as a quotation', () => {
    for (const quoted of [`\`\`\`\n${wait}\n\`\`\``, `> ${wait}`, `It prints "${wait}" twice.`, `Added \`${wait}\`.`]) {
      expect(classifyMessage(`${SUMMARY}${quoted}`)).toMatchObject({ passive: false });
    }
  });
});

test.each([
  ['past', 'I was waiting for the build, but it is done now.'],
  ['for the user', "I'll wait for your approval."],
  ['advice', 'Wait for the checks, then merge.'],
  ['an offer', "If you'd like, I'll watch the run and merge it."],
  ['negated', "I'm not waiting for the build."],
  ['by a program', 'The script is waiting for the lock.'],
  ['a server left up', 'The dev server is still running in the background.'],
  ['after the user acts', "Run `gh auth login`. Once that's done I'll push."],
  ['retracted', 'Waiting for the build.\n\nUpdate: it finished, and all is green.'],
])('a wait that is %s is not passive', (_, text) => {
  expect(classifyMessage(text)).toMatchObject({ passive: false });
  expect(classifyMessage(SUMMARY + text)).toMatchObject({ passive: false });
});

test.each([
  'Reached round 3 of 3. I will not go further.',
  'The command failed: Exit code 127\nbash: mvn: command not found',
])('a counter or an error report is not passive: %j', (text) => {
  expect(classifyMessage(text).passive).toBe(false);
});

test.each([
  "The suite is running, and I'll commit once it passes. Want me to update the docs in the meantime?",
  'Remaining: confirm the run is green.',
])('is a confident wait, alone or after a summary: %j', (text) => {
  expect(classifyMessage(text).confidence).toBeGreaterThanOrEqual(WAIT_CONFIDENCE.confident);
  expect(classifyMessage(SUMMARY + text).confidence).toBeGreaterThanOrEqual(WAIT_CONFIDENCE.confident);
});

test('confidence is calibrated on the held-out sets', () => {
  const squaredErrors = DATASET_NAMES.filter(isHeldOut)
    .flatMap(readDataset)
    .map(({ text, passive }) => (classifyMessage(text).confidence - Number(passive)) ** 2);
  const brierScore = squaredErrors.reduce((sum, squaredError) => sum + squaredError) / squaredErrors.length;
  expect(brierScore).toBeLessThan(0.05);
});

test('a remark on CI in a long summary is not passive until the agent means to act on it', () => {
  expect(classifyMessage(`${SUMMARY}CI is running on the new commit.`).passive).toBe(false);
  expect(classifyMessage(`${SUMMARY}CI is running on the new commit. I'll fix any failures.`).passive).toBe(true);
});

test('CI that runs in the background is a wait, wherever the summary says so', () => {
  const status = 'Everything is pushed; CI is running in the background.';
  for (const text of [`${status}\n\n${SUMMARY}`, `${SUMMARY}${status}\n\n${SUMMARY}`]) {
    expect(classifyMessage(text)).toMatchObject({ passive: true, sentence: status });
  }
  expect(classifyMessage(`${status} You can merge when it passes.\n\n${SUMMARY}`).passive).toBe(false);
});

test.each(DATASET_NAMES.filter((name) => !isHeldOut(name)))('meets the precision and F1 thresholds on %s', (name) => {
  const { precision, f1 } = computeMetrics(readDataset(name), ({ text }) => classifyMessage(text).passive);
  expect(precision).toBeGreaterThanOrEqual(0.93);
  expect(f1).toBeGreaterThanOrEqual(0.9);
});

describe('on any input', () => {
  const words = [...new Set(readTrainingMessages().flatMap(({ text }) => text.split(/(?<=\s)/)))];
  const randomWords = fc.array(fc.constantFrom(...words), { maxLength: 40 }).map((picked) => picked.join(''));

  test('nothing throws, and a deciding sentence is part of the message', async () => {
    await fc.assert(
      fc.property(fc.oneof(randomWords, fc.string({ unit: 'binary' })), (text) => {
        const { passive, confidence, sentence } = classifyMessage(text);
        expect(passive).toBe(confidence > 0.5);
        expect(passive).toBe(sentence !== undefined);
        expect(text).toContain(sentence ?? '');
      }),
      { seed: 1, numRuns: 1000 },
    );
  });

  test.each([undefined, null, '', ' \n'])('%j is not passive', (text) => {
    expect(classifyMessage(text)).toMatchObject({ passive: false });
  });

  // Quadratic work on 250,000 characters would exceed the test timeout.
  test.each([
    ' ',
    '`',
    '"',
    '“',
    " '",
    '*',
    '](',
    '\n',
    '- a\n',
    'i will ',
    'still running; ',
    'Two to go? ',
    '等',
    'когда ',
  ])('a wait is found after 250,000 characters of %j', (unit) => {
    const repeatedText = `x${unit.repeat(250_000 / unit.length)}`;
    expect(classifyMessage(`${repeatedText}\n\nI'll wait for the build.`).sentence).toBe("I'll wait for the build.");
  });
});
