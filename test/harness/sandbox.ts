import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Report } from '../../src/core/report.js';
import { CLI } from '../support/cli.js';
import { AGENT_CLIS, type AgentName, getAgentPath } from './agent-clis.js';
import { killMarkedProcesses, listMarkedProcesses } from './marked-processes.js';
import { startMockModel } from './mock-model.js';
import { type CommandOptions, PROFILES } from './profiles.js';
import type { Script } from './script.js';

export interface SandboxOptions {
  /** Default `claude`. */
  agent?: AgentName;
  script: Script;
  /** Paths are relative to the project directory, or to HOME if they start with `~/`. */
  files?: Record<string, string>;
  env?: Record<string, string>;
}

export interface RunOptions extends CommandOptions {
  /** Options for `stuckwatch run`; `--report` is added. If absent, the agent runs without stuckwatch. */
  stuckwatchArgs?: string[];
  /** Replaces the agent's whole command line. */
  argv?: string[];
  /** Written to stdin, which is then closed unless `keepStdinOpen`. */
  stdin?: string;
  keepStdinOpen?: boolean;
  /** A longer run throws an error that includes its output. */
  timeoutMs?: number;
}

export type Sandbox = Awaited<ReturnType<typeof createSandbox>>;
export type AgentRun = Awaited<ReturnType<Sandbox['run']>>;

/** Creates a home directory, a project and a mock model for one agent. The caller must call `dispose`. */
export async function createSandbox({ agent = 'claude', script, files, env: extraEnv }: SandboxOptions) {
  const { family } = AGENT_CLIS[agent];
  const profile = PROFILES[family];
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'stuckwatch-rig-')));
  const createDirectory = (name: string) => mkdirSync(join(root, name), { recursive: true }) as string;
  const [home, project, bin, tempDirectory] = [
    createDirectory('home'),
    createDirectory('app'),
    createDirectory('bin'),
    createDirectory('tmp'),
  ];
  symlinkSync(getAgentPath(agent), join(bin, family));

  const model = await startMockModel(script);
  for (const [path, text] of Object.entries(profile.getFiles(model.url))) writeFixtureFile(join(home, path), text);
  for (const [path, text] of Object.entries(files ?? {})) {
    writeFixtureFile(path.startsWith('~/') ? join(home, path.slice(2)) : join(project, path), text);
  }

  const marker = randomUUID();
  const env: Record<string, string> = {
    PATH: [bin, dirname(process.execPath), process.env.PATH].join(delimiter),
    SHELL: '/bin/bash',
    HOME: home,
    TMPDIR: tempDirectory,
    RIG_MARK: marker,
    npm_config_offline: 'true',
    npm_config_update_notifier: 'false',
    // The mock model rejects CONNECT, so any HTTPS request to the internet fails.
    HTTPS_PROXY: model.url,
    NO_PROXY: '127.0.0.1,localhost',
    ...profile.getEnv(model.url),
    ...extraEnv,
  };
  const listProcesses = () => listMarkedProcesses(marker);

  /** The agent's command line. Its program is on the sandbox's PATH. */
  const buildCommand = ({ output = 'events', prompt = 'Do the job', resume, args = [] }: CommandOptions = {}) => [
    family,
    ...profile.args({ output, prompt: prompt === null ? [] : [prompt], resume: resume ? [resume] : [], args }),
  ];

  /** `output` accumulates while the process runs. */
  function start(options: RunOptions = {}) {
    const { stuckwatchArgs, argv = buildCommand(options), stdin = '', keepStdinOpen, timeoutMs = 80_000 } = options;
    const reportFile = join(root, `report-${randomUUID()}.json`);
    const [program, ...args] = stuckwatchArgs
      ? [CLI, 'run', '--report', reportFile, ...stuckwatchArgs, '--', ...argv]
      : argv;
    const startedAt = Date.now();
    const child = spawn(program as string, args, { cwd: project, env });
    const output = { stdout: '', stderr: '' };
    child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
    child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
    child.stdin.on('error', () => {})[keepStdinOpen ? 'write' : 'end'](stdin);

    async function waitForResult() {
      const closed = new Promise((resolve) => child.on('close', resolve));
      const [code, signal] = await once(child, 'exit', { signal: AbortSignal.timeout(timeoutMs) }).catch((cause) => {
        throw new Error(
          `${argv[0]} did not exit within ${timeoutMs} ms.\n${output.stdout.slice(-3000)}\n${output.stderr}`,
          { cause },
        );
      });
      const endedAt = Date.now();
      // A leftover process may keep the pipes open indefinitely.
      await Promise.race([closed, sleep(2000, undefined, { ref: false })]);
      if (model.scriptErrors.length > 0) throw model.scriptErrors[0];
      return {
        code: code as number | null,
        signal: signal as NodeJS.Signals | null,
        ...output,
        startedAt,
        endedAt,
        /** Parsed from stdout, if present. */
        sessionId: /"(?:session_id|thread_id|sessionI[Dd]|session","version":\d+,"id)": ?"([^"]+)"/.exec(
          output.stdout,
        )?.[1],
        /** Of every run in this sandbox so far. */
        requests: [...model.requests],
        leftoverProcesses: listProcesses(),
        report: existsSync(reportFile) ? (JSON.parse(readFileSync(reportFile, 'utf8')) as Report) : undefined,
      };
    }
    const done = waitForResult();
    // A test may leave a run unfinished on purpose.
    done.catch(() => {});
    return { child, output, done };
  }

  return {
    home,
    project,
    env,
    requests: model.requests,
    buildCommand,
    start,
    run: (options?: RunOptions) => start(options).done,
    listProcesses,
    /** The transcripts that the agent has written below its home. */
    listSessionFiles: () =>
      readdirSync(home, { recursive: true, encoding: 'utf8' })
        .filter((path) => /\/(projects|sessions|session-state|chats)\/.*\.jsonl$/.test(path))
        .map((path) => join(home, path)),
    async dispose() {
      await killMarkedProcesses(marker);
      model.close();
      rmSync(root, { recursive: true, force: true, maxRetries: 3 });
    },
  };
}

function writeFixtureFile(path: string, text: string) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
}
