import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { analyzeCommand, checkCommand } from '../../../src/analysis/rules/check-command.js';
import { computeCommandFacts } from '../../../src/analysis/shell/command-facts.js';
import { mayHaveHazards } from '../../../src/analysis/shell/may-have-hazards.js';
import { quoteShellWord } from '../../../src/analysis/shell/syntax/source.js';
import { COMMAND_SETS, computeScores, evaluateCases, getViolatedRules, readCases } from './cases.js';

const cases = COMMAND_SETS.flatMap(readCases);
const commands = cases.map(({ command }) => command);
const FUZZ_OPTIONS = { seed: 1, numRuns: Number(process.env.FUZZ_RUNS ?? 2000) };

const labelledCommand = fc.constantFrom(...commands);
const word = fc.constantFrom(...new Set(commands.flatMap((command) => command.split(' '))));
const spliced = fc
  .tuple(labelledCommand, fc.nat(30), fc.nat(2), fc.array(word, { maxLength: 2 }))
  .map(([command, index, deleteCount, words]) => {
    const parts = command.split(' ');
    return parts.toSpliced(index % parts.length, deleteCount, ...words).join(' ');
  });
const mistyped = fc
  .tuple(labelledCommand, fc.nat(200), fc.nat(1), fc.constantFrom(...'\'"\\$`;&|()<>#{}= \n', '<<', '$(', ''))
  .map(
    ([command, index, deleteCount, text]) =>
      command.slice(0, index % command.length) + text + command.slice((index % command.length) + deleteCount),
  );
const anyText = fc.oneof(
  mistyped,
  spliced,
  spliced,
  fc.array(word).map((words) => words.join(' ')),
  fc.string({ unit: 'binary' }),
);

const toDoubleQuoted = (text: string) => `"${text.replace(/[$`"\\]/g, '\\$&')}"`;
const nestingFunction = fc.constantFrom<(text: string) => string>(
  (text) => `bash -c ${quoteShellWord(text)}`,
  (text) => `sudo env A=1 sh -c ${toDoubleQuoted(text)}`,
  (text) => `eval ${quoteShellWord(text)}`,
  (text) => `bash <<'END${text.length}'\n${text}\nEND${text.length}`,
  (text) => `f${text.length}() {\n${text}\n}; f${text.length}`,
  (text) => `true && (\n${text}\n)`,
);
const loop = fc
  .tuple(
    fc.constantFrom(...commands.filter((command) => getViolatedRules(command).includes('unbounded-loop'))),
    fc.array(nestingFunction, { maxLength: 3 }),
  )
  .map(([command, nestingFunctions]) => nestingFunctions.reduce((text, wrap) => wrap(text), command));

test('nothing throws, and each position lies in the command', async () => {
  await fc.assert(
    fc.property(anyText, (command) => {
      computeCommandFacts(command);
      for (const { start, end, line, column, evidence } of checkCommand(command)) {
        expect(evidence).not.toBe('');
        expect(command.slice(start, end)).toBe(evidence);
        expect(command.split('\n')[line - 1]?.[column - 1] ?? '\n').toBe(evidence[0]);
      }
    }),
    FUZZ_OPTIONS,
  );
});

test('the pre-filter has no false negatives for hazards or endless lifetimes', async () => {
  const hasNoFalseNegative = (command: string) =>
    mayHaveHazards(command) ||
    (checkCommand(command).length === 0 && !/unbounded|endless/.test(computeCommandFacts(command).lifetime.kind));
  expect(commands.filter((command) => !hasNoFalseNegative(command))).toEqual([]);
  await fc.assert(fc.property(anyText, hasNoFalseNegative), FUZZ_OPTIONS);
});

test.each([
  'git status',
  'ls -la src',
  'grep -rn TODO . | head',
  'npm test 2>&1 | tail -20',
  "sed -n '1,50p' a.ts",
  'cd app && cargo build',
  'gh pr view 7 --json state',
  'python3 -m pytest -x',
  'case "$state" in done|failed) exit;; *) sleep 1;; esac',
  'diff <(sort a) <(sort b)',
  'D=logs && tail -5 $D/a.log',
  `git commit -m "$(cat <<'EOF'\nDon't watch while it (still) builds\nEOF\n)"`,
])('the pre-filter skips %j', (command) => expect(mayHaveHazards(command)).toBe(false));

test('nesting does not hide a loop, and a timeout around it always clears it', async () => {
  await fc.assert(
    fc.property(loop, (command) => {
      expect(getViolatedRules(command)).toContain('unbounded-loop');
      const bounded = analyzeCommand(`timeout 60 bash -c ${quoteShellWord(command)}`);
      expect(bounded.unknown).toBeUndefined();
      expect(bounded.hazards.map(({ rule }) => rule)).not.toContain('unbounded-loop');
    }),
    { ...FUZZ_OPTIONS, numRuns: FUZZ_OPTIONS.numRuns / 4 },
  );
});

test('a command that is only quoted has no hazards', () => {
  for (const command of commands)
    expect(analyzeCommand(`git commit -m ${quoteShellWord(command)}`)).toEqual({ hazards: [] });
});

test('precision and recall on the labelled commands meet their thresholds', () => {
  const results = evaluateCases(cases);
  expect(computeScores(results).precision).toBeGreaterThanOrEqual(0.95);
  expect(computeScores(results).recall).toBeGreaterThanOrEqual(0.9);
  expect(computeScores(results, ['unbounded-loop']).f1).toBeGreaterThanOrEqual(0.97);
});

test('a loop gets a replacement when its body follows `do` with no space', () => {
  expect(checkCommand('until a; do>x sleep 1; done')[0]?.replacement).toContain('; do [ "$(date +%s)"');
});

test('a long chain of variables in a loop is analyzed', () => {
  const chain = Array.from({ length: 1000 }, (_, n) => `a${n}=$a${n + 1}`).join('; ');
  expect(getViolatedRules(`while :; do ${chain}; [ $a0 -gt 1 ] && break; sleep 1; done`)).toEqual(['unbounded-loop']);
});

const generateLines = (line: (n: number) => string) => Array.from({ length: 40 }, (_, n) => line(n)).join('\n');

test.each([
  ['until x; do', /does not parse/],
  ["bash -c 'if then'", /does not parse/],
  ['echo $(if)', /does not parse/],
  [`${'a | '.repeat(60)}a`, /pipeline/],
  ['x'.repeat(300_000), /longer than/],
  ['a;'.repeat(20_000), /more than 2500 parts/],
  [`${'( '.repeat(200)}a${' )'.repeat(200)}`, /nested/],
  [`${'echo $('.repeat(5000)}a${')'.repeat(5000)}`, /nest/],
  [`${'sudo '.repeat(500)}a`, /nested/],
  [`${generateLines((n) => `f${n}() { f${n + 1}; f${n + 1}; }`)}\nf20`, /more than 2500 parts/],
  [`${'while a; do '.repeat(40)}${'b;'.repeat(1000)}${' done;'.repeat(40)}`, /too much text/],
  [`a=xx\n${generateLines(() => 'a=$a$a')}`, /too much text/],
])('case %# exceeds a limit or has invalid syntax, so its result is unknown', (command, reason) => {
  expect(analyzeCommand(command)).toEqual({ hazards: [], unknown: expect.stringMatching(reason) });
  expect(computeCommandFacts(command).lifetime).toEqual({ kind: 'unknown' });
});
