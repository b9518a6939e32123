import { expect, test } from 'vitest';
import { trainedWeights } from '../../../../src/analysis/messages/model/trained-weights.js';
import { DATASET_NAMES, isHeldOut, readDataset, readTrainingMessages } from '../../../../tools/training/datasets.js';
import { trainModel } from '../../../../tools/training/train.js';

test('the weights are what `npm run train:messages` writes', () => {
  expect(trainedWeights).toEqual(trainModel(readTrainingMessages()));
});

test('no held-out message is trained on', () => {
  const trainingTexts = new Set(readTrainingMessages().map(({ text }) => text));
  expect(
    DATASET_NAMES.filter(isHeldOut)
      .flatMap(readDataset)
      .filter(({ text }) => trainingTexts.has(text)),
  ).toEqual([]);
});
