import { expect, test } from 'vitest';
import { claude } from '../../../src/agents/claude/index.js';
import { isSelfMatchingFromStart } from '../../../src/monitor/observer/probes.js';

const LOOP = 'while pgrep -f train; do sleep 60; done';
const TOOL_SHELL = `source /home/dev/.claude/shell-snapshots/snapshot-bash.sh && eval '${LOOP}'`;

test.each([
  ['the tool shell', '2.1.231', [TOOL_SHELL], true],
  ['the tool shell', '2.1.358', [TOOL_SHELL], false],
  ['the tool shell', undefined, [TOOL_SHELL], false],
  ['a nested shell', '2.1.358', [TOOL_SHELL, LOOP], true],
])(
  'detects a self-matching loop in %s on Claude Code %s only if pgrep lists that shell',
  (_, version, scripts, expected) => {
    const members = scripts.map((script) => ({ argv: ['bash', '-c', script], name: 'bash', startedAt: 1000 }));
    const targets = [{ kind: 'pattern', source: 'train' }];
    expect(
      isSelfMatchingFromStart(targets, { previousTable: [], session: { agent: claude, version } }, members, 1500),
    ).toBe(expected);
  },
);
