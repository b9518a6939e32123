import { expect, test } from 'vitest';
import { OPTIONS as CLAUDE } from '../../src/agents/claude/options.js';
import { OPTIONS as CODEX } from '../../src/agents/codex/options.js';
import { OPTIONS as COPILOT } from '../../src/agents/copilot/options.js';
import { OPTIONS as GEMINI } from '../../src/agents/gemini/options.js';
import { OPTIONS as OPENCLAW } from '../../src/agents/openclaw/options.js';
import { OPTIONS as OPENCODE } from '../../src/agents/opencode/options.js';
import { OPTIONS as PI } from '../../src/agents/pi/options.js';
import { isAgentMissing, runAgent } from '../harness/index.js';

/** The table's lists that may hold each option of a help text. */
function parseHelp(help, isYargs) {
  const entries = help.split(/\n(?= {2}-\w| {2}--\w| {6}--[\w-]+(?: {2}| [<[]|\n))/).slice(1);
  return entries.flatMap((entry) => {
    const [, names, placeholder = ''] = /^ +(-[\w-]+(?:, -[\w-]+)*)(?: ([<[]\S+))?/.exec(entry);
    let lists = ['flags'];
    // yargs does not show whether a string is optional, or how many words an array takes.
    if (isYargs) lists = entry.includes('[boolean]') ? lists : ['valued', 'optional', 'variadic'];
    else if (placeholder.includes('...')) lists = ['variadic'];
    else if (placeholder) lists = placeholder.startsWith('<') ? ['valued'] : ['optional'];
    return names.split(', ').map((name) => ({ name, lists }));
  });
}

for (const [line, table] of [
  ['claude', CLAUDE],
  ['codex', CODEX],
  ['codex exec', CODEX],
  ['codex exec review', CODEX],
  ['opencode', OPENCODE],
  ['opencode run', OPENCODE],
  ['gemini', GEMINI],
  ['pi', PI],
  ['copilot', COPILOT],
  ['openclaw agent', OPENCLAW],
  ['openclaw agent exec', OPENCLAW],
]) {
  const argv = [...line.split(' '), '--help'];
  test.skipIf(isAgentMissing(argv[0]))(`the option table agrees with ${argv.join(' ')}`, async () => {
    const { stdout, stderr } = await runAgent({ agent: argv[0], argv, *script() {} });
    const options = parseHelp(stdout + stderr, table.flagsTakeBooleans);
    expect(options.length).toBeGreaterThan(12);
    expect(options.filter(({ name, lists }) => !lists.some((list) => table[list]?.includes(name)))).toEqual([]);
  });
}
