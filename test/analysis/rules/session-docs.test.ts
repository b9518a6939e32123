import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { SESSION_RULES } from '../../../src/analysis/rules/session-rules.js';
import { RULE_IDS, SESSION_RULE_IDS } from '../../../src/core/findings.js';
import { ROOT } from '../../support/cli.js';
import { replayTimeline } from './timeline.js';

test.each(RULE_IDS)('%s has a source file, a test table and a page', (id) => {
  const paths = [`src/analysis/rules/${id}.ts`, `test/analysis/rules/${id}.test.ts`, `docs/rules/${id}.md`];
  expect(paths.filter((path) => !existsSync(join(ROOT, path)))).toEqual([]);
});

test('every session rule runs', () => {
  expect(SESSION_RULES.map(({ id }) => id).sort()).toEqual([...SESSION_RULE_IDS].sort());
});

describe.each(SESSION_RULE_IDS)('the page of %s', (id) => {
  const page = readFileSync(join(ROOT, `docs/rules/${id}.md`), 'utf8');
  test.each(['flagged', 'fine'])('has correct %s examples', (kind) => {
    const examples = [...page.matchAll(new RegExp(`\`\`\`text ${kind}\n(.*?)\`\`\``, 'gs'))];
    expect(examples).not.toEqual([]);
    for (const [, timeline] of examples)
      expect(replayTimeline(timeline).rules.includes(id), timeline).toBe(kind === 'flagged');
  });
});
