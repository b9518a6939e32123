import * as fc from 'fast-check';
import { micromark } from 'micromark';
import { gfm, gfmHtml } from 'micromark-extension-gfm';
import { expect, it } from 'vitest';
import { MAX_MARKDOWN_LENGTH, renderMarkdown } from '../../../src/output/report/markdown.js';
import {
  createManyTaskSession,
  createMultiSessionReport,
  createReport,
  createReportWithText,
  createStuckSession,
  createTask,
  removeTimestamps,
  WATCHER_COMMAND,
} from './samples.js';

const toHtml = (markdown) =>
  micromark(markdown, { allowDangerousHtml: true, extensions: [gfm()], htmlExtensions: [gfmHtml()] });

it('renders a session with its summary, timeline, evidence, cause and fix', () => {
  const markdown = renderMarkdown(createReport(createStuckSession()));
  expect(markdown.match(/^#+ .*/gm)).toEqual([
    '# stuck: `night.jsonl`',
    '## Summary',
    '## Timeline',
    '## Evidence',
    '## Cause',
    '## Fix',
  ]);
  expect(markdown).toContain('| +40m |  | **2h lost** |');
  expect(markdown).toContain(`\`\`\`sh\n${WATCHER_COMMAND}\n\`\`\``);
  expect(toHtml(markdown)).toContain('<strong>Lost:</strong> 2h, about $3.20, 1.2M tokens');
});

it('orders the timeline by line when the log has no times', () => {
  const markdown = renderMarkdown(createReport(removeTimestamps(createStuckSession())));
  expect(markdown.match(/^\| \d+/gm)).toEqual(['| 1', '| 20', '| 51', '| 57']);
});

it('places a task that started before the first timed record', () => {
  const markdown = renderMarkdown(createReport(createStuckSession({ tasks: [createTask({ startedAt: undefined })] })));
  expect(markdown).toContain('| start | 51 | **Task b1');
});

it('keeps the stuck task in a truncated timeline', () => {
  const markdown = renderMarkdown(createReport(createManyTaskSession()));
  expect(markdown).toContain('**Task b1 (still running, no bound)**');
  expect(markdown).toContain('183 other events are omitted');
});

it('transcript text cannot change the structure, or create links or mentions', async () => {
  const token = fc.constantFrom(
    ...[
      '`',
      '``',
      '```',
      '~~~',
      '\n',
      '\n\n',
      ' ',
      '    ',
      '|',
      '\\',
      '*',
      '_',
      '# ',
      '> ',
      '- ',
      '1. ',
      '---',
      '[ ] ',
      '&#64;x',
    ],
    ...['[a](b)', '![a](b)', '[^1]', '[a]: b', '<img src=x>', '<!--', 'https://example.com', 'www.example.com'],
    ...['a@example.com', '@someone', '#12'],
  );
  const getTagStructure = (html) => html.replace(/<\/?code[^>]*>/g, '').match(/<[^>]*>/g);
  const plain = [1, 2].map((sessions) => getTagStructure(toHtml(renderMarkdown(createReportWithText('x', sessions)))));
  await fc.assert(
    fc.property(fc.array(token, { maxLength: 8 }), fc.nat(8), fc.nat(1), (tokens, letterIndex, extra) => {
      const html = toHtml(
        renderMarkdown(createReportWithText(tokens.toSpliced(letterIndex, 0, 'x').join(''), 1 + extra)),
      );
      expect(getTagStructure(html)).toEqual(plain[extra]);
      expect(html.replace(/<code[^>]*>[^<]*<\/code>/g, '')).not.toMatch(/@|#\d/);
    }),
    { seed: 1, numRuns: 150 },
  );
});

it.each([
  ['10,000 sessions', createMultiSessionReport(10_000), /9,975 more sessions/],
  ['huge texts', createReportWithText('<`'.repeat(20_000), 30), /<em>Truncated to fit a comment.*<\/p>\n?$/],
])('fits %s in a comment', (_, input, ending) => {
  const markdown = renderMarkdown(input);
  expect(markdown.length).toBeLessThanOrEqual(MAX_MARKDOWN_LENGTH);
  expect(toHtml(markdown)).toMatch(ending);
});
