import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export type AgentFamily = 'claude' | 'codex' | 'opencode' | 'gemini' | 'pi' | 'copilot' | 'openclaw';

const PLATFORM = `${process.platform}-${process.arch}`;

const defineClaudeVersion = (version: string) =>
  ({ family: 'claude', install: `@anthropic-ai/claude-code-${PLATFORM}@${version}`, file: 'claude' }) as const;

/** The real CLIs that the tests drive. `claude` is 2.1.362, which comes with the Agent SDK and needs no install. */
export const AGENT_CLIS = {
  claude: { family: 'claude', install: undefined, file: 'claude' },
  'claude-2.1.123': defineClaudeVersion('2.1.123'),
  'claude-2.1.231': defineClaudeVersion('2.1.231'),
  codex: { family: 'codex', install: '@openai/codex@0.182.0', file: 'bin/codex.js' },
  opencode: { family: 'opencode', install: `opencode-${PLATFORM}@1.19.5`, file: 'bin/opencode' },
  gemini: { family: 'gemini', install: '@google/gemini-cli@0.72.0', file: 'bundle/gemini.js' },
  pi: { family: 'pi', install: '@earendil-works/pi-coding-agent@1.12.0', file: 'dist/bundle/cli.js' },
  copilot: { family: 'copilot', install: '@github/copilot@1.0.102', file: 'npm-loader.js' },
  openclaw: { family: 'openclaw', install: 'openclaw@2026.9.6', file: 'openclaw.mjs' },
} as const;

export type AgentName = keyof typeof AGENT_CLIS;

export const CLAUDE_VERSIONS = ['claude', 'claude-2.1.123', 'claude-2.1.231'] as const;

const CACHE_DIRECTORY =
  process.env.STUCKWATCH_AGENT_CLIS ?? join(tmpdir(), `stuckwatch-agent-clis-${process.getuid?.()}`);

/** The npm prefix for a package and version. */
export const getInstallDirectory = (spec: string) =>
  join(CACHE_DIRECTORY, spec.replace(/^@/, '').replace(/[@/]/g, '-'));

export function getAgentPath(name: AgentName) {
  const { install, file } = AGENT_CLIS[name];
  if (!install) return createRequire(import.meta.url).resolve(`@anthropic-ai/claude-agent-sdk-${PLATFORM}/${file}`);
  return join(getInstallDirectory(install), 'node_modules', install.slice(0, install.lastIndexOf('@')), file);
}

/** For `describe.skipIf`. Never true in CI, where an absent CLI must fail. */
export const isAgentMissing = (name: AgentName) => process.env.CI !== 'true' && !existsSync(getAgentPath(name));
