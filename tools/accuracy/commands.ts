// Prints precision, recall and F1 per rule on labelled commands: `tsx tools/accuracy/commands.ts [--misses] [FILE…]`.
import { basename } from 'node:path';
import { SHELL_RULE_IDS } from '../../src/core/findings.js';
import { COMMAND_SETS, computeScores, evaluateCases, readCases } from '../../test/analysis/shell/cases.js';

const args = process.argv.slice(2);
const files = args.filter((arg) => arg !== '--misses');

for (const file of files.length > 0 ? files : COMMAND_SETS) {
  const results = evaluateCases(readCases(file));
  const rows = [
    ...SHELL_RULE_IDS.map((rule) => [rule, computeScores(results, [rule])]),
    ['all', computeScores(results)],
  ];
  console.log(`${basename(file)}: ${results.length} commands`);
  console.table(Object.fromEntries(rows));
  if (!args.includes('--misses')) continue;
  for (const { command, hazards, found } of results) {
    if (String(found) !== String(hazards.toSorted()))
      console.log(`${JSON.stringify(command)}\n  labelled [${hazards}], found [${found}]`);
  }
}
