import { type SessionReport, UNFINISHED_VERDICTS, type Verdict } from '../../core/report.js';
import { toSingleLine } from '../../output/masking/safe-text.js';
import { REPORT_FORMATS, type ReportFormat, supportsColour } from '../../output/report/render.js';
import { createVerdictFilter } from '../../scan/filters.js';
import { createHeapLimiter } from '../../scan/heap-limiter.js';
import { createProgressBar } from '../../scan/progress-bar.js';
import { renderReportChunks } from '../../scan/render-chunks.js';
import { type ScanProgress, scan } from '../../scan/scan.js';
import type { Command } from '../command.js';
import { allowAllSettings, resolveConfig } from '../config.js';
import { listOption, REPEAT_OPTIONS, RULE_OPTIONS, textOption } from '../rule-options.js';

const FAILING_VERDICTS: readonly Verdict[] = [...UNFINISHED_VERDICTS, 'leftovers', 'failed'];

export const command: Command = {
  register(parser, trailingArgs) {
    parser.command(
      'scan',
      "Analyse saved logs; with no path, the agents' session directories",
      (builder) =>
        builder
          .usage('$0 scan [options] [PATH…|-]\n\nAnalyse saved logs: files, directories, or stdin as -.')
          // yargs would lose a `-` among declared positionals.
          .strict(false)
          .strictOptions()
          .options({
            format: { ...textOption, choices: REPORT_FORMATS, default: 'text', describe: 'Output format' },
            since: { ...textOption, describe: 'Only sessions active since then: 12h, 7d, 2026-07-01' },
            verdict: { ...listOption, describe: 'Only these verdicts; repeat the option or separate them with commas' },
            cache: {
              type: 'boolean',
              default: true,
              describe: 'Reuse the results of unchanged files; --no-cache neither reads nor writes them',
            },
            history: {
              type: 'boolean',
              default: true,
              describe: 'Use the records of past runs; --no-history uses only the logs',
            },
            ...REPEAT_OPTIONS,
            ...RULE_OPTIONS,
          })
          .example('# Explain why a run did not finish\n$0 scan run.jsonl', '')
          .example('# List the unfinished runs of the last day\n$0 scan --since 1d --verdict stuck,abandoned', '')
          .example('# Report on a CI run in Markdown\ngh run view 123 --log | $0 scan - --format markdown', '')
          .epilogue('Exits 1 for a stuck, abandoned, blocked, leftovers or failed session; 2 if a log is unreadable.'),
      async (args) => {
        const paths = [...args._.slice(1).map(String), ...trailingArgs];
        const isSelected = createVerdictFilter(args.verdict?.flatMap((list) => list.split(',')));
        const config = await resolveConfig(args, allowAllSettings);
        const progressBar =
          process.stderr.isTTY && process.env.TERM !== 'dumb' ? createProgressBar(process.stderr) : undefined;
        using heapLimiter = createHeapLimiter();
        const options = {
          since: args.since,
          maxRepeats: args.maxRepeats ?? config.maxRepeats,
          disable: config.disable,
          cache: args.cache,
          history: args.history,
          onProgress(progress: ScanProgress) {
            heapLimiter.setInputSize(progress.totalBytes, progress.totalFiles);
            progressBar?.update(progress);
          },
        };
        const report = await scan(paths.length > 0 ? paths : undefined, options).finally(progressBar?.clear);
        const sessions = report.sessions.filter(isSelected);
        const inputErrors = getInputErrors(report.sessions, new Set(paths));
        process.exitCode =
          inputErrors.length > 0 ? 2 : Number(sessions.some(({ verdict }) => FAILING_VERDICTS.includes(verdict)));
        // A text report of only unreadable paths would duplicate the errors on stderr.
        if (args.format !== 'text' || sessions.length === 0 || sessions.some(({ unreadable }) => !unreadable)) {
          const { stdout } = process;
          const textOptions = { colour: supportsColour(stdout), width: stdout.columns };
          await writeChunks(renderReportChunks({ ...report, sessions }, args.format as ReportFormat, textOptions));
        }
        for (const inputError of inputErrors) process.stderr.write(`stuckwatch: ${toSingleLine(inputError, 1000)}\n`);
      },
    );
  },
};

/** A file with no agent events is an error only if it is in `namedPaths`: a directory may hold other programs' logs. */
function getInputErrors(sessions: readonly SessionReport[], namedPaths: ReadonlySet<string>): string[] {
  const unreadable = sessions.filter(
    ({ verdict, unreadable, agent, file, skippedRecords }) =>
      verdict === 'unknown' && (unreadable || agent !== null || skippedRecords > 0 || namedPaths.has(file)),
  );
  if (unreadable.length > 0) return unreadable.map(({ file, reason }) => `${file}: ${reason}`);
  const isRecognised = sessions.length === 0 || sessions.some(({ verdict }) => verdict !== 'unknown');
  return isRecognised ? [] : ['no agent events were recognised in the input'];
}

/** Returns on EPIPE or ECONNRESET, and throws other write errors such as ENOSPC. */
async function writeChunks(chunks: AsyncIterable<string>): Promise<void> {
  process.stdout.on('error', () => {});
  for await (const chunk of chunks) {
    const error = await new Promise<NodeJS.ErrnoException | null | undefined>((resolve) =>
      process.stdout.write(chunk, resolve),
    );
    if (error?.code === 'EPIPE' || error?.code === 'ECONNRESET') return;
    if (error) throw error;
  }
}
