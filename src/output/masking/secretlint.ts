import { createRequire } from 'node:module';

type Range = readonly [start: number, end: number];

/** The part of secretlint's rule interface that its pattern rules use. */
interface Rule {
  meta: { id: string };
  create(
    context: { createTranslator(): () => void; report(problem: { range: Range }): void },
    options: object,
  ): { file(source: { content: string }): void };
}

/** These rules read files, honour comments in the text, or match a whole URL or name along with the secret. */
const EXCLUDED_RULE = /-(aws|gcp|filter-comments|basicauth|database-connection-string|privatekey)$/;

/** The package is not bundled, so it can be upgraded on its own. */
export const resolveSecretlintPath = (): string =>
  createRequire(import.meta.url).resolve('@secretlint/secretlint-rule-preset-recommend');

let rules: Rule[] | undefined;

/**
 * Returns the ranges that secretlint's recommended rules match. Runs them directly, because its engine is asynchronous.
 */
export function findSecretlintRanges(content: string): Range[] {
  rules ??= loadRules();
  const ranges: Range[] = [];
  const context = { createTranslator: () => () => {}, report: ({ range }: { range: Range }) => ranges.push(range) };
  for (const rule of rules) rule.create(context, {}).file({ content });
  return ranges;
}

function loadRules(): Rule[] {
  const preset: { rules: Rule[] } = createRequire(import.meta.url)('@secretlint/secretlint-rule-preset-recommend');
  return preset.rules.filter((rule) => !EXCLUDED_RULE.test(rule.meta.id));
}
