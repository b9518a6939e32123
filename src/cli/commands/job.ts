import type { Command } from '../command.js';
import { addSubcommands } from '../job/subcommands.js';
import { textOption } from '../rule-options.js';

export const command: Command = {
  register(parser, trailingArgs) {
    parser.command('job', 'Run long work as a durable job, and wait for it with bounded polls', (job) => {
      const jobParser = job
        .options({
          json: { type: 'boolean', describe: 'Print one JSON object' },
          cwd: { ...textOption, describe: 'Use this working directory' },
        })
        .demandCommand(1, 'name a job command; `stuckwatch job --help` lists them')
        .example('$0 job start test -- npm test', '')
        .example('$0 job poll test --wait 25s', '');
      addSubcommands(jobParser, trailingArgs);
    });
  },
};
