import { expect, test } from 'vitest';
import { createProgramMatcher, findProgramIndex, splitArguments } from '../../src/agents/command-line.js';

test.for([
  ['codex exec', 0],
  ['/opt/codex-0.177.4 exec', 0],
  ['env -u HOME A=codex nice -n 5 timeout -s INT 1.5h codex', 11],
  ['npx -y -p @openai/codex codex', 4],
  ['npm exec -- @openai/codex@latest', 3],
  ['node --no-warnings /lib/node_modules/@openai/codex/bin/cli.js', 2],
  ['sudo -u codex make', undefined],
  ['env echo codex', undefined],
  ['node script.js codex', undefined],
  ['npm install @openai/codex', undefined],
  ['docker run codex', undefined],
  ['codex-review', undefined],
] as const)('in "%s" the program is word %s', ([line, index]) => {
  expect(findProgramIndex(line.split(' '), createProgramMatcher('codex', '@openai/codex'))).toBe(index);
});

test('arguments are grouped by what each option takes', () => {
  const table = { valued: ['-m', '--model'], optional: ['-r'], variadic: ['--tools'] };
  const args = '-m -x --model=a=b -mc -r --tools a b -r id - -v -- -m'.split(' ');
  expect(
    splitArguments(args, table).map((it) => (it.kind === 'option' ? [it.name, ...it.values] : it.words[0])),
  ).toEqual([
    ['-m', '-x'],
    ['--model', 'a=b'],
    ['-m', 'c'],
    ['-r'],
    ['--tools', 'a', 'b'],
    ['-r', 'id'],
    '-',
    ['-v'],
    '-m',
  ]);
});
