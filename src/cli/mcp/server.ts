import { type CallToolResult, McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import * as z from 'zod';
import manifest from '../../../package.json' with { type: 'json' };
import { listJobs, pollJob, startJob, stopJob } from '../../jobs/index.js';
import { JOB_DEFAULTS } from '../../jobs/options.js';
import { sanitizeForTerminal, toSingleLine } from '../../output/masking/safe-text.js';
import { formatJobList, formatPollResult, formatStartResult, formatStopResult } from '../job/text.js';

const DEFAULT_WAIT_SECONDS = 25;
/** Clients commonly time a tool call out after 60 s. */
const MAX_WAIT_SECONDS = 50;
const MAX_LISTED_JOB_COUNT = 20;

const name = z.string().describe('Job name');

/** Serves the job tools on stdio until stdin ends. Jobs outlive the server. */
export function serveJobTools(): void {
  serveStdio(createServer);
}

// Every description and result is model input, so all are kept short.
function createServer(): McpServer {
  const server = new McpServer({ name: manifest.name, version: manifest.version });
  server.registerTool(
    'start_job',
    {
      description:
        'Start a server or long command as a job that outlives your turn. Returns at once. Do not append `&`. Then use poll_job, not a sleep loop.',
      inputSchema: z.object({
        name,
        command: z.union([z.string().min(1), z.array(z.string())]).describe('A bash command, or an argument list'),
        timeoutSeconds: z.number().optional().describe(`Default ${JOB_DEFAULTS.timeout}`),
      }),
      annotations: { readOnlyHint: false, destructiveHint: true, openWorldHint: true },
    },
    ({ name, command, timeoutSeconds }) =>
      createResult(async () => {
        const argv = typeof command === 'string' ? ['bash', '-c', command] : command;
        const job = await startJob({ name, command: argv, timeout: timeoutSeconds && timeoutSeconds * 1000 });
        return formatStartResult(job, 'poll_job');
      }),
  );
  server.registerTool(
    'poll_job',
    {
      description: 'Wait until a job ends or is ready, and return its status and new output. Repeat while it runs.',
      inputSchema: z.object({
        name,
        waitSeconds: z
          .number()
          .min(0)
          .optional()
          .describe(`Default ${DEFAULT_WAIT_SECONDS}, at most ${MAX_WAIT_SECONDS}`),
        untilPort: z.number().optional().describe('Ready when the job listens on this TCP port'),
        untilOutput: z.string().optional().describe('Ready when its output matches this regular expression'),
      }),
      annotations: { readOnlyHint: true, openWorldHint: false },
    },
    ({ name, waitSeconds = DEFAULT_WAIT_SECONDS, untilPort, untilOutput }, { mcpReq: { signal } }) =>
      createResult(async () => {
        const wait = Math.min(waitSeconds, MAX_WAIT_SECONDS) * 1000;
        return formatPollResult(await pollJob(name, { wait, untilPort, untilOutput, signal }));
      }),
  );
  server.registerTool(
    'stop_job',
    {
      description: 'Stop a job and every process that it started.',
      inputSchema: z.object({ name }),
      annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: true, openWorldHint: false },
    },
    // The job's own grace period could exceed the client's timeout.
    ({ name }) => createResult(async () => formatStopResult(await stopJob(name, { grace: JOB_DEFAULTS.grace }))),
  );
  server.registerTool(
    'list_jobs',
    { description: "List this project's jobs.", annotations: { readOnlyHint: true, openWorldHint: false } },
    () => createResult(formatRecentJobs),
  );
  return server;
}

/** Running jobs take precedence over ended ones, and newer over older. */
async function formatRecentJobs(): Promise<string[]> {
  const { jobs, damaged } = await listJobs();
  const listed = jobs
    .toSorted((a, b) => Number(a.status === 'running') - Number(b.status === 'running'))
    .slice(-MAX_LISTED_JOB_COUNT);
  const omittedCount = jobs.length - listed.length;
  return [
    ...formatJobList({ jobs: listed, damaged }, false),
    ...(omittedCount > 0 ? [`${omittedCount} more omitted.`] : []),
  ];
}

/** A job's own failure is a normal result. Only a call that could not be carried out is an error. */
async function createResult(getLines: () => Promise<string[]>): Promise<CallToolResult> {
  try {
    return { content: [{ type: 'text', text: (await getLines()).map(sanitizeForTerminal).join('\n') }] };
  } catch (error) {
    return { content: [{ type: 'text', text: toSingleLine((error as Error).message, 1000) }], isError: true };
  }
}
