import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { callShell, callTool, isAgentMissing, openSandbox, replyText } from '../harness/index.js';
import { CLI } from '../support/cli.js';
import { findFreePort } from '../support/ports.js';

/** `required` makes Codex wait for an installed server, as the script calls a tool in its first reply. */
const CODEX_APPROVAL = [
  '-c',
  'mcp_servers.stuckwatch.default_tools_approval_mode="approve"',
  '-c',
  'mcp_servers.stuckwatch.required=true',
];
const AGENTS = [
  { agent: 'claude', prefix: 'mcp__stuckwatch__', approvalArgs: ['--allowedTools', 'mcp__stuckwatch'] },
  { agent: 'codex', prefix: 'mcp__stuckwatch.', approvalArgs: CODEX_APPROVAL },
];

describe.for(AGENTS)('$agent', ({ agent, prefix, approvalArgs }) => {
  test.skipIf(isAgentMissing(agent)).for(['run --guard --mcp', 'install --mcp'])(
    'starts, awaits, probes and stops a server through the tools of %s',
    async (registration) => {
      const port = await findFreePort();
      const results = [];
      const sandbox = await openSandbox({
        agent,
        files: {
          'package.json': JSON.stringify({ scripts: { start: 'node server.js' } }),
          'server.js': `require('node:http').createServer((_, response) => response.end('pong')).listen(${port}, '127.0.0.1')`,
        },
        *script() {
          yield callTool(`${prefix}start_job`, { name: 'web', command: 'npm start' });
          results.push(yield callTool(`${prefix}poll_job`, { name: 'web', untilPort: port, waitSeconds: 50 }));
          results.push(yield callShell(`curl -fsS -m 10 http://127.0.0.1:${port}/`));
          results.push(yield callTool(`${prefix}stop_job`, { name: 'web' }));
          yield replyText('The server works.');
        },
      });
      const isInstalled = registration.startsWith('install');
      if (isInstalled) await sandbox.run({ argv: [CLI, 'install', '--agent', agent, '--user', '--mcp'] });
      const run = await sandbox.run({ stuckwatchArgs: isInstalled ? [] : ['--guard', '--mcp'], args: approvalArgs });
      expect(results, run.stderr).toEqual(
        [/web: running for \w+, ready/, /pong/, /web: stopped/].map((each) => expect.stringMatching(each)),
      );
      expect(run).toMatchObject({ code: 0, leftoverProcesses: [], report: { sessions: [{ verdict: 'clean' }] } });
      await expect(fetch(`http://127.0.0.1:${port}/`)).rejects.toThrow();
    },
  );

  test.skipIf(isAgentMissing(agent))('start_job is not pre-approved', async () => {
    const results = [];
    const sandbox = await openSandbox({
      agent,
      *script() {
        results.push(yield callTool(`${prefix}start_job`, { name: 'a', command: 'touch started' }));
        yield callTool(`${prefix}poll_job`, { name: 'a' });
      },
    });
    const command = sandbox.buildCommand({ args: agent === 'claude' ? ['--permission-mode', 'default'] : [] });
    await sandbox.run({
      stuckwatchArgs: ['--guard', '--mcp'],
      argv: command.map((word) => word.replace('danger-full-access', 'workspace-write')),
    });
    expect(results).toEqual([expect.stringMatching(/permission|approv/i)]);
    expect(existsSync(join(sandbox.project, 'started'))).toBe(false);
  });
});
