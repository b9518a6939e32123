// Scores classifyMessage and classifyEnding on the sets in fixtures. With --methods, also scores the rules alone.
import { classifyEnding } from '../../src/analysis/messages/classify-ending.js';
import { classifyMessage, WAIT_CONFIDENCE } from '../../src/analysis/messages/classify-message.js';
import { createEvidenceValidator } from '../../src/analysis/messages/english/evidence-validator.js';
import { parseMessage } from '../../src/analysis/messages/parse-message.js';
import { computeMetrics, DATASET_NAMES, isHeldOut, readDataset, readEndings } from '../training/datasets.js';

const heldOut = DATASET_NAMES.filter(isHeldOut);
const isPassive = ({ text }) => classifyMessage(text).passive;

console.log(`Only ${heldOut.join(', ')} are unseen: the model was fitted to the other sets.`);
printTable(DATASET_NAMES.map((name) => createRow(name, readDataset(name), isPassive)));
console.log('\nThe held-out sets, by minimum confidence:');
printTable(
  Object.entries({ ...WAIT_CONFIDENCE, passive: 0.5 }).map(([level, minConfidence]) =>
    createRow(level, heldOut.flatMap(readDataset), ({ text }) => classifyMessage(text).confidence >= minConfidence),
  ),
);
console.log('\nHeld-out endings:');
printTable(['needs-input', 'unfinished', 'finished'].map(createEndingRow));
if (process.argv.includes('--methods')) heldOut.forEach(compareMethods);

function createEndingRow(kind) {
  const cases = readEndings('held-out').map((ending) => ({ text: ending.text, passive: ending.kind === kind }));
  return createRow(kind, cases, ({ text }) => classifyEnding(text).kind === kind);
}

function compareMethods(name) {
  const cases = readDataset(name);
  console.log(`\n${name}:`);
  printTable([createRow('rules', cases, isPassiveByRules), createRow('with the model', cases, isPassive)]);
}

function isPassiveByRules({ text }) {
  const message = parseMessage(text);
  const isEvidenceValid = createEvidenceValidator(message);
  return message.clauses.some(({ evidence }, index) => evidence.some((kind) => isEvidenceValid(kind, index)));
}

function createRow(name, cases, isPassive) {
  const { precision, recall, f1 } = computeMetrics(cases, isPassive);
  return [name, String(cases.length), ...[precision, recall, f1].map((score) => score.toFixed(3))];
}

function printTable(rows) {
  for (const [name, ...cells] of [['', 'messages', 'precision', 'recall', 'F1'], ...rows]) {
    console.log(name.padEnd(16) + cells.map((cell) => cell.padStart(11)).join(''));
  }
}
