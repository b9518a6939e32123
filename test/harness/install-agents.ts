// Installs the agent CLIs for the end-to-end tests, outside the checkout: `npx tsx test/harness/install-agents.ts [NAME…]`.
// STUCKWATCH_AGENT_CLIS overrides the install directory.
import { execFileSync } from 'node:child_process';
import { existsSync, renameSync, rmSync } from 'node:fs';
import { AGENT_CLIS, type AgentName, getAgentPath, getInstallDirectory } from './agent-clis.js';

const requestedNames = process.argv.slice(2);
for (const name of (requestedNames.length > 0 ? requestedNames : Object.keys(AGENT_CLIS)) as AgentName[]) {
  if (!Object.hasOwn(AGENT_CLIS, name))
    throw new Error(`NAME must be one of ${Object.keys(AGENT_CLIS).join(', ')}, got ${name}`);
  const { install } = AGENT_CLIS[name];
  if (install && !existsSync(getAgentPath(name))) {
    // Renamed once complete, so that an interrupted install is never taken for a good one.
    const directory = getInstallDirectory(install);
    const stagingDirectory = `${directory}.${process.pid}`;
    execFileSync(
      'npm',
      ['install', '--prefix', stagingDirectory, '--ignore-scripts', '--no-audit', '--no-fund', install],
      {
        stdio: ['ignore', 'ignore', 'inherit'],
      },
    );
    rmSync(directory, { recursive: true, force: true });
    renameSync(stagingDirectory, directory);
  }
  console.log(`${name}\t${getAgentPath(name)}`);
}
