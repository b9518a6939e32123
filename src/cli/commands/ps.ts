import { findLeftovers } from '../../reap/find.js';
import type { Command } from '../command.js';
import {
  addLeftoverOptions,
  createLeftoverFilter,
  formatRows,
  type LeftoverRow,
  NO_LEFTOVERS_MESSAGE,
  summariseRows,
  toLeftoverRows,
} from '../leftovers.js';

export const command: Command = {
  register(parser, trailingArgs) {
    parser.command(
      'ps',
      'List the processes that dead agents left on this machine',
      (builder) =>
        addLeftoverOptions(builder).example('# List the processes left running in this project\n$0 ps --under .', ''),
      (options) => {
        const rows = toLeftoverRows(findLeftovers(createLeftoverFilter(options, trailingArgs)));
        process.stdout.write(
          options.json ? `${JSON.stringify({ version: 1, processes: rows }, null, 2)}\n` : formatListing(rows),
        );
      },
    );
  },
};

function formatListing(rows: LeftoverRow[]): string {
  if (rows.length === 0) return NO_LEFTOVERS_MESSAGE;
  const reapable = rows.filter((row) => !row.spared);
  return `${formatRows(rows)}\n\`stuckwatch reap\` would end ${reapable.length > 0 ? summariseRows(reapable) : 'none of these'}.\n`;
}
