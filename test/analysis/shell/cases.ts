import { readdirSync, readFileSync } from 'node:fs';
import { checkCommand } from '../../../src/analysis/rules/check-command.js';
import { SHELL_RULE_IDS } from '../../../src/core/findings.js';
import { getFixturePath } from '../../support/cli.js';

interface LabelledCommand {
  command: string;
  hazards: string[];
}

export const COMMAND_SETS = readdirSync(getFixturePath('commands'))
  .filter((name) => name.endsWith('.jsonl'))
  .map((name) => getFixturePath(`commands/${name}`));

export const readCases = (file: string): LabelledCommand[] =>
  readFileSync(file, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

export const getViolatedRules = (command: string) =>
  [...new Set(checkCommand(command).map(({ rule }) => rule as string))].sort();

export const evaluateCases = (cases: LabelledCommand[]) =>
  cases.map((testCase) => ({ ...testCase, found: getViolatedRules(testCase.command) }));

/** Each pair of a command and a rule is one decision. */
export function computeScores(results: ReturnType<typeof evaluateCases>, rules: readonly string[] = SHELL_RULE_IDS) {
  const countDecisions = (isLabelled: boolean, isFound: boolean) =>
    results.flatMap(({ hazards, found }) =>
      rules.filter((rule) => hazards.includes(rule) === isLabelled && found.includes(rule) === isFound),
    ).length;
  const [truePositives, falsePositives, falseNegatives] = [
    countDecisions(true, true),
    countDecisions(false, true),
    countDecisions(true, false),
  ];
  const computeRatio = (numerator: number, denominator: number) => Number((numerator / denominator).toFixed(3));
  return {
    truePositives,
    falsePositives,
    falseNegatives,
    precision: computeRatio(truePositives, truePositives + falsePositives),
    recall: computeRatio(truePositives, truePositives + falseNegatives),
    f1: computeRatio(2 * truePositives, 2 * truePositives + falsePositives + falseNegatives),
  };
}
