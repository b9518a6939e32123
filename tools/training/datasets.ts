import { readdirSync, readFileSync } from 'node:fs';

export type LabelledMessage = { text: string; passive: boolean; usedForRules?: boolean };

const DATASET_DIRECTORY = new URL('../../fixtures/messages/', import.meta.url);

/** Neither the rules nor the model may learn from these sets. */
export const isHeldOut = (name: string): boolean => name.startsWith('held-out');

/** The English rules were developed against all datasets except these. */
const isNewToRules = (name: string): boolean => /^(?:held-out|turn-ends|traps|final-reports)/.test(name);

export const DATASET_NAMES = readdirSync(DATASET_DIRECTORY)
  .filter((file) => file.endsWith('.jsonl'))
  .map((file) => file.replace('.jsonl', ''))
  .sort();

function readJsonLines(file: URL) {
  const lines = readFileSync(file, 'utf8').trim().split('\n');
  return lines.map((line) => JSON.parse(line));
}

export function readDataset(name: string): LabelledMessage[] {
  const messages = readJsonLines(new URL(`${name}.jsonl`, DATASET_DIRECTORY));
  return messages.map((message) => ({ ...message, usedForRules: !isNewToRules(name) }));
}

export function readEndings(name: 'examples' | 'held-out'): { text: string; kind: string }[] {
  return readJsonLines(new URL(`../endings/${name}.jsonl`, DATASET_DIRECTORY));
}

export function readTrainingMessages(): LabelledMessage[] {
  return DATASET_NAMES.filter((name) => !isHeldOut(name)).flatMap(readDataset);
}

export function computeMetrics<Case extends LabelledMessage>(cases: Case[], isPassive: (message: Case) => boolean) {
  const flagged = cases.filter(isPassive);
  const truePositiveCount = flagged.filter(({ passive }) => passive).length;
  const positiveCount = cases.filter(({ passive }) => passive).length;
  return {
    precision: truePositiveCount / flagged.length,
    recall: truePositiveCount / positiveCount,
    f1: (2 * truePositiveCount) / (flagged.length + positiveCount),
  };
}
