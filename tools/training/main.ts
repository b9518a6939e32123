// Retrains the model. Run it after any change to src/analysis/messages or fixtures/messages.
import { writeFileSync } from 'node:fs';
import { readTrainingMessages } from './datasets.js';
import { trainModel } from './train.js';

const weights = trainModel(readTrainingMessages());
const file = new URL('../../src/analysis/messages/model/weights.json', import.meta.url);
const lines = [...weights].map(([feature, weight]) => `  [${JSON.stringify(feature)}, ${weight}]`);
writeFileSync(file, `[\n${lines.join(',\n')}\n]\n`);
console.log(`Wrote ${weights.size} weights.`);
