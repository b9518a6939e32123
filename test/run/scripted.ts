import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { killMarkedProcesses, listMarkedProcesses } from '../harness/marked-processes.js';
import { createTempDirectory, startCli } from '../support/cli.js';

const AGENT_MODULE = new URL('./scripted-agent.mjs', import.meta.url).href;
export const STREAM_ARGS = ['-p', 'Do the job', '--output-format', 'stream-json', '--verbose'];

/**
 * Writes `script` into a program named `claude`. It runs in another process, so it can use only its arguments:
 * the agent of ./scripted-agent.mjs, and `data`.
 */
export function createScriptedAgent(context, script, data = {}) {
  const cwd = createTempDirectory();
  const program = join(cwd, 'claude.mjs');
  const source = `import { agent } from '${AGENT_MODULE}';\nawait (${script})(agent, ${JSON.stringify(data)});\n`;
  writeFileSync(program, `#!/usr/bin/env node\n${source}`, { mode: 0o755 });
  const marker = randomUUID();
  context.onTestFinished(() => killMarkedProcesses(marker));
  const read = (name) => (existsSync(join(cwd, name)) ? readFileSync(join(cwd, name), 'utf8') : undefined);
  return { cwd, program, env: { RIG_MARK: marker }, read, left: () => listMarkedProcesses(marker) };
}

/** Starts the scripted agent under `stuckwatch run`. `options` is a command line without quotes. */
export function startScripted(context, options, script, { data, args = STREAM_ARGS, input, keepStdinOpen } = {}) {
  const agent = createScriptedAgent(context, script, data);
  const cliArgs = [
    'run',
    '--report',
    'report.json',
    ...options.split(' ').filter(Boolean),
    '--',
    agent.program,
    ...args,
  ];
  const { child, output, done } = startCli(cliArgs, { cwd: agent.cwd, env: agent.env, input, keepStdinOpen });
  async function collectResult() {
    const result = await done;
    const report = JSON.parse(agent.read('report.json') || 'null');
    const session = report?.sessions[0];
    const actions = session?.actions.map(({ type, rule }) => (rule ? `${type} ${rule}` : type));
    return {
      ...agent,
      ...result,
      report,
      session,
      finding: (rule) => session.findings.find((item) => item.rule === rule),
      outcome: { code: result.code, verdict: session?.verdict, actions, left: agent.left().length },
    };
  }
  return { ...agent, child, output, done: collectResult() };
}

export const runScripted = (...args: Parameters<typeof startScripted>) => startScripted(...args).done;

export const CLEAN_OUTCOME = { code: 0, verdict: 'clean', actions: [], left: 0 };
export const createTaskStoppedOutcome = (rule) => ({ ...CLEAN_OUTCOME, actions: [`stop-task ${rule}`] });
export const createRunEndedOutcome = (rule) => ({ code: 75, verdict: 'stuck', actions: [`end-run ${rule}`], left: 0 });
