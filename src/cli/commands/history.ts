import { UsageError } from '../../core/usage-error.js';
import { toSingleLine } from '../../output/masking/safe-text.js';
import { renderJson, supportsColour } from '../../output/report/render.js';
import { isAlive } from '../../process/table.js';
import { HISTORY_VERSION } from '../../storage/history.js';
import type { RunRecord } from '../../storage/history-record.js';
import { readHistory } from '../../storage/read-history.js';
import type { Command } from '../command.js';
import { formatRunDetails, formatRunList, type RunEntry } from '../history/text.js';
import { textOption } from '../rule-options.js';

export const command: Command = {
  register(parser) {
    parser.command(
      'history [run-id]',
      'List past runs, or show one',
      (builder) =>
        builder
          .positional('run-id', { type: 'string', describe: 'The id of a run, or a unique prefix of it' })
          .options({ format: { ...textOption, choices: ['text', 'json'], default: 'text', describe: 'Output format' } })
          .example('# List the recorded runs, newest first\n$0 history', '')
          .example('# Show the findings and actions of one run\n$0 history 20270109-011538', ''),
      ({ runId, format }) => printHistory(runId, format),
    );
  },
};

async function printHistory(runId: string | undefined, format: string): Promise<void> {
  const { stdout, stderr } = process;
  const { records, problems } = await readHistory();
  for (const { file, message } of problems)
    stderr.write(`stuckwatch: ${toSingleLine(`skipped ${file}: ${message}`, 1000)}\n`);
  const runs = records.map(toRunEntry);
  const run = runId === undefined ? undefined : findRun(runs, runId);
  if (format === 'json') stdout.write(renderJson(run ?? { version: HISTORY_VERSION, runs }));
  else {
    const options = { colour: supportsColour(stdout), width: stdout.columns };
    stdout.write(`${(run ? formatRunDetails(run, options) : formatRunList(runs)).join('\n')}\n`);
  }
}

const toRunEntry = (record: RunRecord): RunEntry =>
  record.status === 'running' && !isAlive(record.wrapper) ? { ...record, status: 'lost' } : record;

function findRun(runs: RunEntry[], prefix: string): RunEntry {
  const [run, ...others] = runs.filter(({ id }) => id.startsWith(prefix));
  if (!run) throw new UsageError(`no run has the id "${prefix}"; \`stuckwatch history\` lists the runs`);
  if (others.length > 0) throw new UsageError(`the ids of ${others.length + 1} runs start with "${prefix}"`);
  return run;
}
