import type { Argv } from 'yargs';
import { parseDurationOption, UsageError } from '../../core/usage-error.js';
import {
  cleanJobs,
  debugJob,
  jobLog,
  jobStatus,
  listJobs,
  pollJob,
  startJob,
  stopJob,
  verifyJob,
} from '../../jobs/index.js';
import { JOB_STATUSES, type JobStatus } from '../../jobs/job.js';
import { JOB_DEFAULTS } from '../../jobs/options.js';
import { getLastValue, listOption, textOption } from '../rule-options.js';
import { printResult } from './print.js';
import * as text from './text.js';

type JobParser = Argv<{ json: boolean | undefined; cwd: string | undefined }>;

/** Exit code 2 is reserved for usage errors. */
const EXIT_STILL_RUNNING = 3;

const NAME_POSITIONAL = {
  type: 'string',
  demandOption: true,
  describe: "The job's name, within this project",
} as const;
const NUMBER_OPTION = { type: 'number', requiresArg: true, coerce: getLastValue<number> } as const;
const FILTER_OPTIONS = {
  status: { ...listOption, describe: `Only jobs with these statuses: ${JOB_STATUSES.join(', ')}` },
  'all-projects': { type: 'boolean', describe: 'Include the jobs of other projects' },
} as const;

export function addSubcommands(parser: JobParser, trailingArgs: string[]): void {
  addStartCommand(parser, trailingArgs);
  addPollCommand(parser);
  addInspectionCommands(parser);
  addVerifyCommand(parser);
  addStopCommand(parser);
  addListAndCleanCommands(parser);
}

function addStartCommand(parser: JobParser, command: string[]): void {
  parser.command(
    'start <name>',
    'Start a command as a job, or attach to it if it is running',
    (start) =>
      start
        .usage('$0 job start <name> [options] -- COMMAND…')
        .positional('name', NAME_POSITIONAL)
        .options({
          timeout: {
            ...textOption,
            default: JOB_DEFAULTS.timeout,
            describe: 'Terminate the process tree after this long',
          },
          grace: { ...textOption, default: JOB_DEFAULTS.grace, describe: 'Delay between SIGTERM and SIGKILL' },
          'max-log': {
            ...textOption,
            default: JOB_DEFAULTS.maxLog,
            describe: 'Maximum log size; the start and the end are kept',
          },
          'max-tokens': { ...NUMBER_OPTION, describe: 'Stop an agent run past this many tokens' },
          'max-cost': { ...NUMBER_OPTION, describe: 'Stop an agent run past this many US dollars' },
          callback: { ...textOption, describe: 'Post the result to this URL (HTTPS, or loopback)' },
        })
        // Runs before validation, which would report a command without `--` as unknown arguments.
        .middleware(({ help }) => {
          if (command.length === 0 && !help)
            throw new UsageError('give the command after --: job start NAME -- COMMAND…');
        }, true)
        .example('$0 job start test --timeout 30m -- npm test', ''),
    async (args) => {
      const { name, cwd, timeout, grace, maxLog, maxTokens, maxCost, callback } = args;
      const job = await startJob({ name, command, cwd, timeout, grace, maxLog, maxTokens, maxCost, callback });
      printResult(job, args, text.formatStartResult);
    },
  );
}

function addPollCommand(parser: JobParser): void {
  parser.command(
    'poll <name>',
    'Wait for a job, within a bound, and show its new output',
    (poll) =>
      poll
        .positional('name', NAME_POSITIONAL)
        .options({
          wait: { ...textOption, default: JOB_DEFAULTS.wait, describe: 'Maximum time to wait' },
          'max-output': {
            ...textOption,
            default: JOB_DEFAULTS.maxOutput,
            describe: 'Maximum size of the output to show',
          },
          'until-port': { ...NUMBER_OPTION, describe: 'Return when the job itself listens on this TCP port' },
          'until-output': { ...textOption, describe: "Return when the job's output matches this regular expression" },
        })
        .example('$0 job poll test --wait 25s', '')
        .example('$0 job poll web --until-port 3000', '')
        .epilogue(
          'Exit status: 0 completed or ready, 1 ended without success or without being ready, 2 invalid usage, 3 still running.',
        ),
    async (args) => {
      // Subtracts the start-up time of this process from `--wait`.
      const wait = Math.max(0, parseDurationOption('--wait', args.wait) - performance.now());
      const { cwd, maxOutput, untilPort, untilOutput } = args;
      const job = await pollJob(args.name, { cwd, wait, maxOutput, untilPort, untilOutput });
      printResult(job, args, text.formatPollResult);
      process.exitCode =
        (job.ready ?? job.status === 'completed') ? 0 : job.status === 'running' ? EXIT_STILL_RUNNING : 1;
    },
  );
}

function addInspectionCommands(parser: JobParser): void {
  parser
    .command(
      'status <name>',
      "Show a job's state",
      (status) => status.positional('name', NAME_POSITIONAL).example('$0 job status test --json', ''),
      async (args) => printResult(await jobStatus(args.name, args), args, text.formatJobStatus),
    )
    .command(
      'log <name>',
      "Show a job's output",
      (log) =>
        log
          .positional('name', NAME_POSITIONAL)
          .option('tail', { ...NUMBER_OPTION, alias: 'n', describe: 'Show only this many lines from the end' })
          .example('$0 job log test --tail 50', ''),
      async (args) => printResult(await jobLog(args.name, args), args, ({ output }) => text.toOutputLines(output)),
    )
    .command(
      'debug <name>',
      "Show a job's state, processes, ports and last output",
      (debug) => debug.positional('name', NAME_POSITIONAL).example('$0 job debug test', ''),
      async (args) => printResult(await debugJob(args.name, args), args, text.formatDebugResult),
    );
}

function addVerifyCommand(parser: JobParser): void {
  parser.command(
    'verify <name>',
    "Check a job's exit code, its log's SHA-256 and patterns in its output",
    (verify) =>
      verify
        .positional('name', NAME_POSITIONAL)
        .options({
          expect: { ...listOption, describe: 'A regular expression that the output must match' },
          reject: { ...listOption, describe: 'A regular expression that the output must not match' },
        })
        .example("$0 job verify test --expect '\\d+ passed' --reject skipped", ''),
    async (args) => {
      const job = await verifyJob(args.name, args);
      printResult(job, args, text.formatVerifyResult);
      process.exitCode = job.ok ? 0 : 1;
    },
  );
}

function addStopCommand(parser: JobParser): void {
  parser.command(
    'stop <name>',
    "Terminate a job's whole process tree",
    (stop) =>
      stop
        .positional('name', NAME_POSITIONAL)
        .option('grace', { ...textOption, describe: "Delay between SIGTERM and SIGKILL; by default the job's own" })
        .example('$0 job stop test', ''),
    async (args) => {
      const job = await stopJob(args.name, args);
      printResult(job, args, text.formatStopResult);
      process.exitCode = job.survivors.length > 0 ? 1 : 0;
    },
  );
}

function addListAndCleanCommands(parser: JobParser): void {
  parser
    .command(
      'list',
      'List jobs',
      (list) => list.options(FILTER_OPTIONS).example('$0 job list --status running,lost', ''),
      async (args) => {
        const list = await listJobs({ ...args, status: parseStatuses(args.status) });
        printResult(list, args, () => text.formatJobList(list, args.allProjects === true));
      },
    )
    .command(
      'clean [names..]',
      'Delete the state and logs of ended jobs',
      (clean) =>
        clean
          .positional('names', { type: 'string', array: true, describe: 'Only these jobs' })
          .options({
            ...FILTER_OPTIONS,
            'older-than': { ...textOption, describe: 'Only jobs that ended this long ago' },
          })
          .example('$0 job clean --older-than 7d', ''),
      async (args) => {
        const result = await cleanJobs({ ...args, status: parseStatuses(args.status) });
        printResult(result, args, text.formatCleanResult);
        process.exitCode = args.names?.length && result.kept.length > 0 ? 1 : 0;
      },
    );
}

/** `listJobs` validates the values. */
const parseStatuses = (values: string[] | undefined): JobStatus[] | undefined =>
  values?.flatMap((value) => value.split(',') as JobStatus[]);
