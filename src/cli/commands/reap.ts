import { createInterface } from 'node:readline';
import { parseDurationOption, UsageError } from '../../core/usage-error.js';
import { type StopResult, stopProcesses } from '../../process/stop.js';
import { getIdentityKey, type ProcessInfo } from '../../process/table.js';
import { findLeftovers, type Leftover, type LeftoverFilter } from '../../reap/find.js';
import type { Command } from '../command.js';
import {
  addLeftoverOptions,
  createLeftoverFilter,
  formatRows,
  type LeftoverOptions,
  type LeftoverRow,
  NO_LEFTOVERS_MESSAGE,
  summariseRows,
  toLeftoverRows,
} from '../leftovers.js';

export const command: Command = {
  register(parser, trailingArgs) {
    parser.command(
      'reap',
      'Terminate the processes that `stuckwatch ps` lists',
      (builder) =>
        addLeftoverOptions(builder)
          .options({
            yes: { type: 'boolean', alias: 'y', describe: 'Do not ask for confirmation' },
            grace: { type: 'string', default: '5s', requiresArg: true, describe: 'Delay between SIGTERM and SIGKILL' },
          })
          .example('# Terminate all of them except the Gradle daemon\n$0 reap --yes --keep GradleDaemon', ''),
      (options) => reapLeftovers(options, trailingArgs),
    );
  },
};

async function reapLeftovers(
  options: LeftoverOptions & { yes?: boolean; grace: string },
  trailingArgs: string[],
): Promise<void> {
  const filter = createLeftoverFilter(options, trailingArgs);
  const graceMs = parseDurationOption('--grace', String(options.grace));
  const leftovers = findLeftovers(filter);
  const rows = toLeftoverRows(leftovers);
  const targets = rows.filter((row) => !row.spared);

  if (targets.length > 0 && !options.yes) {
    if (!process.stdin.isTTY || !process.stderr.isTTY) {
      throw new UsageError(
        `there is no terminal to confirm ending ${summariseRows(targets)}; see \`stuckwatch ps\`, then pass --yes`,
      );
    }
    process.stderr.write(formatRows(rows));
    if (!(await promptConfirmation(`End ${summariseRows(targets)}? [y/N] `))) {
      process.stderr.write('Nothing was signalled.\n');
      process.exitCode = 1;
      return;
    }
  } else if (!options.json) {
    process.stdout.write(rows.length > 0 ? `${formatRows(rows)}\n` : NO_LEFTOVERS_MESSAGE);
  }

  const { result, leftoversByKey } = await stopLeftovers(leftovers, filter, graceMs);
  const rowsByKey = new Map(leftovers.map((leftover, index) => [getIdentityKey(leftover.process), rows[index]]));
  const getRows = (processes: ProcessInfo[]): LeftoverRow[] =>
    processes
      .map(getIdentityKey)
      .flatMap((key) => rowsByKey.get(key) ?? toLeftoverRows([leftoversByKey.get(key) as Leftover]));
  const [stopped, survivors] = [getRows(result.stopped), getRows(result.survivors)];
  if (survivors.length > 0) process.exitCode = 1;
  if (options.json) {
    const spared = rows.filter((row) => row.spared);
    process.stdout.write(`${JSON.stringify({ version: 1, stopped, survivors, spared }, null, 2)}\n`);
  } else if (rows.length > 0) {
    const survivorNotice = survivors.length > 0 ? ` Still alive: ${survivors.map((row) => row.pid).join(', ')}.` : '';
    process.stdout.write(`Ended ${summariseRows(stopped)}.${survivorNotice}\n`);
  }
}

/** Terminates the `confirmed` processes that are still leftovers, and any that they spawn meanwhile. */
async function stopLeftovers(
  confirmed: Leftover[],
  filter: LeftoverFilter,
  graceMs: number,
): Promise<{ result: StopResult; leftoversByKey: Map<string, Leftover> }> {
  const ids = [...new Set(confirmed.filter(({ spared }) => !spared).map(({ id }) => id))];
  // An exemption can depend on another process; a process that was listed as exempt stays exempt.
  const initiallyExempt = new Set(
    confirmed.filter(({ spared }) => spared).map((leftover) => getIdentityKey(leftover.process)),
  );
  const leftoversByKey = new Map<string, Leftover>();
  const result = await stopProcesses(() => {
    const current = ids.length > 0 ? findLeftovers({ ...filter, ids }).filter(({ spared }) => !spared) : [];
    for (const leftover of current) leftoversByKey.set(getIdentityKey(leftover.process), leftover);
    return current.map((leftover) => leftover.process).filter((entry) => !initiallyExempt.has(getIdentityKey(entry)));
  }, graceMs);
  return { result, leftoversByKey };
}

function promptConfirmation(question: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  return new Promise((resolve) => {
    // Ctrl-C and Ctrl-D close it without an answer.
    terminal.on('close', () => resolve(false));
    terminal.question(question, (answer) => {
      resolve(/^y(es)?$/i.test(answer.trim()));
      terminal.close();
    });
  });
}
