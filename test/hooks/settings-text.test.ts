import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createHookEntry } from '../../src/agents/hook-adapter.js';
import { addHooks, removeHooks } from '../../src/hooks/settings-text.js';

const createEntries = (command: string) => ({
  PreToolUse: createHookEntry(command, 'Bash'),
  Stop: createHookEntry(command),
});
const ENTRIES = createEntries('node cli.js hook');
const FOREIGN_HANDLER = { type: 'command', command: 'node other/dist/cli.js hook' };

const list = fc.array(fc.constantFrom({ hooks: [FOREIGN_HANDLER] }, { matcher: 'Edit', hooks: [] }), { maxLength: 2 });
const hooks = fc.record({ PreToolUse: list, Stop: list, SessionEnd: list }, { requiredKeys: [] });
const settings = fc.record({ model: fc.string(), hooks, env: fc.jsonValue({ maxDepth: 2 }) }, { requiredKeys: [] });
const file = fc
  .tuple(settings, fc.constantFrom('', '  ', '    ', '\t'), fc.constantFrom('\n', '\r\n'), fc.boolean(), fc.boolean())
  .map(([value, indent, eol, hasBom, hasFinalNewline]) => {
    const json = JSON.stringify(value, undefined, indent).replaceAll('\n', eol);
    return `${hasBom ? '\uFEFF' : ''}${json}${hasFinalNewline ? eol : ''}`;
  });

test('the hooks are added once, all else is kept, and removing them restores every byte', async () => {
  await fc.assert(
    fc.property(file, (text) => {
      const [before, installed] = [JSON.parse(text.trim()), addHooks(text, ENTRIES)];
      const added = Object.entries(ENTRIES).map(([event, entry]) => [event, [...(before.hooks?.[event] ?? []), entry]]);
      expect(JSON.parse(installed.trim())).toEqual({
        ...before,
        hooks: { ...before.hooks, ...Object.fromEntries(added) },
      });
      expect(addHooks(installed, ENTRIES)).toBe(installed);
      expect(removeHooks(installed)).toBe(text);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test("what is added follows the file's indentation", () => {
  const value = { model: 'x', hooks: { Stop: [{ hooks: [FOREIGN_HANDLER] }] } };
  const installed = addHooks(JSON.stringify(value, undefined, '\t'), ENTRIES);
  expect(installed).toBe(JSON.stringify(JSON.parse(installed), undefined, '\t'));
});

test("returns undefined for a file that contained only stuckwatch's hooks", () => {
  expect(removeHooks(addHooks(undefined, ENTRIES))).toBeUndefined();
});

test('a new command replaces the old one', () => {
  expect(addHooks(addHooks(undefined, createEntries('old hook')), ENTRIES)).toBe(addHooks(undefined, ENTRIES));
});

test('a manually written hook is neither duplicated nor changed, and its sibling is kept', () => {
  const text = JSON.stringify({
    hooks: { Stop: [{ hooks: [{ command: 'npx -y stuckwatch hook' }, FOREIGN_HANDLER] }] },
  });
  expect(addHooks(text, { Stop: ENTRIES.Stop })).toBe(text);
  expect(removeHooks(text)).toBe(JSON.stringify({ hooks: { Stop: [{ hooks: [FOREIGN_HANDLER] }] } }));
});

test.for([
  '{\n  // why\n  "a": 1 // note\n}\n',
  '{\n  // nothing yet\n}\n',
  '// mine\n{ "big": 12345678901234567890 }',
])('comments stay where the agent allows them: %j', (text) => {
  expect(removeHooks(addHooks(text, ENTRIES, true), true)).toBe(text);
  expect(() => addHooks(text, ENTRIES)).toThrow('not valid JSON');
});

test.for(['{"a":1,}', '{', '[]', 'null', '{} {}', '{"hooks":[]}', '{"hooks":{"Stop":{}}}'])('%s is refused', (text) => {
  expect(() => addHooks(text, ENTRIES)).toThrow(/is not/);
});
