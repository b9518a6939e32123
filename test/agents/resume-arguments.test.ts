import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { claude } from '../../src/agents/claude/index.js';
import { reduceLauncherTimeouts } from '../../src/agents/launcher-timeout.js';
import { INITIAL_CONTEXT } from '../../src/agents/resume-arguments.js';
import {
  assertLimitsEnforceable,
  detectLaunch,
  findAgentIndex,
  parseScriptInvocation,
} from '../../src/monitor/launch.js';

function resumeCommand(argv, overrides = {}) {
  const context = { ...INITIAL_CONTEXT, ...overrides };
  const { invocation } = detectLaunch(typeof argv === 'string' ? argv.split(' ') : argv);
  return invocation.findResumeObstacle(context) ?? invocation.buildResumeArgv('ID', 'MESSAGE', context);
}

const CLIS = [
  {
    head: ['claude', '-p'],
    known: [['--model', 'm'], ['--verbose'], ['--disallowedTools', 'Write', 'Edit']],
    removed: [['-w', 'name'], ['-c']],
  },
  { head: ['codex', 'exec'], known: [['-s', 'read-only'], ['--json']], removed: [['--worktree']] },
  {
    head: ['opencode', 'run'],
    known: [
      ['--agent', 'plan'],
      ['--auto', 'false'],
    ],
    removed: [['--title', 't'], ['-c']],
  },
  {
    head: ['gemini'],
    known: [
      ['--approval-mode', 'plan'],
      ['--yolo', 'false'],
    ],
    removed: [['--resume', 'latest']],
  },
];

const valueArbitrary = fc.constantFrom('value', 'two words', '- be brief', '-w is wrong', '-1', '', 'a=b', 'true');
const unknownOptionArbitrary = fc
  .tuple(fc.nat(99), fc.array(valueArbitrary, { maxLength: 2 }), fc.boolean())
  .map(([id, values, isAttached]) => (isAttached ? [`--new-${id}=${values[0] ?? ''}`] : [`--new-${id}`, ...values]));

describe.for(CLIS)('$head', ({ head, known, removed }) => {
  test('a resume keeps every option with its own values, known or not, or is refused', async () => {
    const optionsArbitrary = fc.array(fc.oneof(unknownOptionArbitrary, fc.constantFrom(...known, ...removed)), {
      maxLength: 6,
    });
    const promptArbitrary = fc.constantFrom('first', 'last', 'after --', 'stdin');
    let resumedCount = 0;
    const property = fc.asyncProperty(optionsArbitrary, promptArbitrary, async (options, position) => {
      // The CLI itself would take the prompt for one more value.
      fc.pre(position !== 'last' || options.at(-1)?.[0] !== '--disallowedTools');
      const before = position === 'first' ? ['PROMPT'] : [];
      const after = { last: ['PROMPT'], 'after --': ['--', 'PROMPT'] }[position] ?? [];
      const result = resumeCommand([...head, ...before, ...options.flat(), ...after], {
        hasStdinPrompt: position === 'stdin',
      });
      if (typeof result === 'string') {
        expect(result).toContain('unknown option');
        expect(['last', 'stdin']).toContain(position);
        return;
      }
      resumedCount += 1;
      const kept = options.filter((option) => !removed.includes(option)).flat();
      const expected = {
        claude: [...head, 'MESSAGE', '--resume', 'ID', ...kept],
        codex: [...head, ...kept, 'resume', 'ID', 'MESSAGE'],
        opencode: [...head, ...kept, '--session', 'ID', 'MESSAGE'],
        gemini: [...head, ...kept, '--resume', 'ID', '--prompt', 'MESSAGE'],
      }[head[0]];
      // Claude Code ignores a second positional.
      expect(head[0] === 'claude' && result.at(-1) === 'PROMPT' ? result.slice(0, -1) : result).toEqual(expected);
    });
    await fc.assert(property, { seed: 11, numRuns: 500 });
    expect(resumedCount).toBeGreaterThan(350);
  });
});

test.for([
  ['claude -pc go -wname --tmux --verbose', {}, 'claude -p MESSAGE --resume ID --verbose'],
  [
    'claude -p go --max-budget-usd=1 --max-turns 10',
    { spentUsd: 0.3, requestCount: 4 },
    'claude -p MESSAGE --resume ID --max-budget-usd 0.7 --max-turns 6',
  ],
  ['codex --new value exec go', {}, 'codex --new value exec resume ID MESSAGE'],
  ['codex exec resume --last --new value go', {}, 'codex exec --new value resume ID MESSAGE'],
  ['gemini -yp go', {}, 'gemini -y --resume ID --prompt MESSAGE'],
])('%s resumes', ([line, context, expected]) => {
  expect(resumeCommand(line, context)).toEqual(expected.split(' '));
});

test.for([
  ['claude -p go --no-session-persistence', {}, 'not saved'],
  ['claude -p go', { env: { CLAUDE_CODE_SKIP_PROMPT_HISTORY: '1' } }, 'not saved'],
  ['claude -p go --max-budget-usd 1', { spentUsd: 1.01 }, '--max-budget-usd is used up'],
  ['claude -p go --max-turns 2', { requestCount: 2 }, '--max-turns is used up'],
  ['codex exec --ephemeral go', {}, 'not saved'],
  ['codex exec --new resume abc go', {}, '--new is an unknown option'],
  ['codex exec --new value', { hasStdinPrompt: true }, '--new is an unknown option'],
  ['gemini -w -p go', {}, 'worktree'],
])('%s is not resumed', ([line, context, expected]) => {
  expect(resumeCommand(line, context)).toEqual(expect.stringContaining(expected));
});

test.for([
  ['timeout -k 5 2m claude -p timeout 9m', 'timeout -k 5 90s claude -p timeout 9m', false],
  ['env A=1 timeout 20 ./agent.sh -p go', 'env A=1 timeout 1s ./agent.sh -p go', true],
  ['timeout -k 5 60 ./agent.sh -p go', 'timeout -k 5 30s ./agent.sh -p go', false],
  ['timeout 0 claude -p go', 'timeout 0 claude -p go', false],
])('after 30 s, %s becomes %s', ([line, expected, isExpired]) => {
  const argv = line.split(' ');
  expect(reduceLauncherTimeouts(argv, findAgentIndex(argv), 30_000)).toEqual({ argv: expected.split(' '), isExpired });
});

test.for([
  ['codex exec --json --ephemeral go', true],
  ['claude -p go --no-session-persistence', true],
  ['claude -p go --no-session-persistence --output-format stream-json', false],
  ['opencode run go', false],
  ['opencode run --attach http://localhost:4096 go', true],
  ['gemini -w -p go', true],
  ['docker run image codex exec --json go', true],
  ['ssh host claude -p go', true],
  ['ssh host claude -p go --output-format stream-json', false],
  ['./agent.sh', false],
])('a cost limit on %s is refused: %s', ([line, isRefused]) => {
  const command = line.split(' ');
  const check = () => assertLimitsEnforceable({ command, maxCost: 1 });
  if (isRefused) expect(check).toThrow('--max-cost cannot be enforced');
  else expect(check).not.toThrow();
  expect(() => assertLimitsEnforceable({ command })).not.toThrow();
});

test("a script's resume leaves the options of its launcher in place", () => {
  const invocation = parseScriptInvocation('env -u CI ./agent.sh --repo app -p go'.split(' '), claude);
  expect(invocation.buildResumeArgv('ID', 'MESSAGE').join(' ')).toBe(
    'env -u CI ./agent.sh -p MESSAGE --resume ID --repo app',
  );
});
