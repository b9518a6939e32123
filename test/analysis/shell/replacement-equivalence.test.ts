import { spawnSync } from 'node:child_process';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkCommand } from '../../../src/analysis/rules/check-command.js';
import { createTempDirectory } from '../../support/cli.js';

/** `./probe` fails with status 3 and then 4, and succeeds from its third call on. */
const SETUP = `printf '%s\\n' '#!/bin/sh' 'echo >>calls; n=$(wc -l <calls); echo "probe $n"; [ $n -ge 3 ] || exit $((n + 2))' >probe; chmod +x probe`;

const options = fc.constantFrom('', 'set -e; ', 'set -uo pipefail; ', "trap 'echo ERR' ERR; ", "trap 'echo $?' EXIT; ");
const statement = fc.constantFrom('', 'echo "status $?"; ', 'last=$?; echo "${last}"; ', 'report; ', 'false || true; ');
const loop = fc
  .tuple(statement, fc.nat(6))
  .map(
    ([first, index]) =>
      [
        `./probe; while [ $? -ne 0 ]; do ${first}sleep 0; ./probe; done`,
        `./probe || until (( $? == 0 )); do ${first}sleep 0; ./probe; done`,
        `./probe; while failed; do ${first}sleep 0; ./probe; done`,
        `until ./probe; do ${first}sleep 0; done`,
        `while ! ./probe; do ${first}sleep 0; (exit 7); done`,
        `while :; do ${first}./probe && break; sleep 0; done`,
        `until ./probe\ndo\n  # retry\n  ${first}sleep 0; continue\ndone 2>&1`,
      ][index] as string,
  );
const context = fc.constantFrom<(text: string) => string>(
  (text) => text,
  (text) => `true && ${text}`,
  (text) => `run() { ${text}; }; run`,
  (text) => `if true; then ${text}; fi`,
  (text) => `( ${text} )`,
  (text) => `{ ${text}; } | cat`,
  (text) => `for pass in 1 2; do ${text}; done`,
);
const ending = fc.constantFrom('', '; echo "after $?"', ' && echo deployed', ' || echo "failed $?"');
const FUNCTIONS = 'report() { echo "saw $?"; }; failed() { [ $? -ne 0 ]; }; ';
const command = fc
  .tuple(options, loop, context, ending)
  .map(([prefix, text, wrap, suffix]) => FUNCTIONS + prefix + wrap(text) + suffix);

function runBash(script: string, cwd: string) {
  const { status, stdout, stderr } = spawnSync('bash', ['-c', `: >calls; ${script}`], {
    cwd,
    encoding: 'utf8',
    timeout: 20_000,
  });
  return { status, stdout, stderr };
}

test('a loop and its replacement give the same output and exit status', { timeout: 120_000 }, async () => {
  const cwd = createTempDirectory();
  runBash(SETUP, cwd);
  let comparedCount = 0;
  for (const original of await fc.sample(command, { seed: 11, numRuns: 120 })) {
    const replacement = checkCommand(original)[0]?.replacement;
    if (replacement === undefined) continue;
    comparedCount++;
    expect(runBash(replacement, cwd), replacement).toEqual(runBash(original, cwd));
  }
  expect(comparedCount).toBeGreaterThan(100);
});

test.for([
  'until ./probe | cat; [ "${PIPESTATUS[0]}" = 0 ]; do sleep 1; done',
  'until ./probe; do echo $_; sleep 1; done',
])('no replacement overwrites the parameter that %s reads', (original) => {
  expect(checkCommand(original).map(({ replacement }) => replacement)).toEqual([undefined]);
});
