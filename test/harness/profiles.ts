import type { AgentFamily } from './agent-clis.js';

export interface CommandOptions {
  /** Default `events`: the agent's JSONL stream. Only Claude Code, Gemini CLI and OpenClaw have `document`. */
  output?: 'events' | 'document' | 'text';
  /** `null` for none, as when it comes on stdin. */
  prompt?: string | null;
  /** A session id. */
  resume?: string;
  /** More options for the agent. */
  args?: string[];
}

interface Profile {
  /** Paths are relative to HOME. */
  getFiles(url: string): Record<string, string>;
  getEnv(url: string): Record<string, string>;
  args(command: { output: string; prompt: string[]; resume: string[]; args: string[] }): string[];
}

const FORMATS: Record<string, string> = { events: 'stream-json', document: 'json', text: 'text' };
const prefixWithFlag = (flag: string, values: string[]) => values.flatMap((value) => [flag, value]);

/** A model provider in the configuration format of pi and OpenClaw. */
const defineProvider = (url: string) => ({
  baseUrl: `${url}/v1`,
  api: 'openai-completions',
  apiKey: 'dummy',
  models: [
    {
      id: 'demo',
      name: 'demo',
      contextWindow: 200_000,
      maxTokens: 8192,
      cost: { input: 3, output: 15, cacheRead: 0, cacheWrite: 0 },
    },
  ],
});

/** The configuration that points each CLI at the mock model, offline and non-interactive. */
export const PROFILES: Record<AgentFamily, Profile> = {
  claude: {
    getFiles: () => ({}),
    getEnv: (url) => ({
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: 'dummy',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    }),
    args: ({ output, prompt, resume, args }) => [
      ...['-p', ...prompt, '--output-format', FORMATS[output] as string],
      ...(output === 'events' ? ['--verbose'] : []),
      ...prefixWithFlag('--resume', resume),
      ...args,
      ...['--allowedTools', 'Bash', 'Agent', 'Monitor'],
    ],
  },
  codex: {
    // An unknown model gets plain tool calls. `args: CODE_MODE` picks one that writes JavaScript, as the defaults do.
    getFiles: (url) => ({
      '.codex/config.toml': [
        'model = "demo"',
        'model_provider = "stand-in"',
        'check_for_update_on_startup = false',
        'analytics = { enabled = false }',
        'feedback = { enabled = false }',
        'features = { plugins = false, apps = false, daemon_updates = false }',
        '[model_providers.stand-in]',
        'name = "stand-in"',
        `base_url = "${url}/v1"`,
        'env_key = "STAND_IN_KEY"',
        'wire_api = "responses"',
      ].join('\n'),
    }),
    getEnv: () => ({ STAND_IN_KEY: 'dummy' }),
    args: ({ output, prompt, resume, args }) => [
      ...['exec', '--skip-git-repo-check', '--sandbox', 'danger-full-access'],
      ...(output === 'text' ? [] : ['--json']),
      ...args,
      ...prefixWithFlag('resume', resume),
      ...prompt,
    ],
  },
  opencode: {
    getFiles: (url) => ({
      '.config/opencode/opencode.json': JSON.stringify({
        model: 'stand-in/demo',
        enabled_providers: ['stand-in'],
        share: 'disabled',
        provider: {
          'stand-in': {
            npm: '@ai-sdk/openai-compatible',
            options: { baseURL: `${url}/v1`, apiKey: 'dummy' },
            models: { demo: { cost: { input: 3, output: 15 } } },
          },
        },
      }),
    }),
    getEnv: () => ({
      OPENCODE_DISABLE_AUTOUPDATE: '1',
      OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
      OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
      OPENCODE_DISABLE_MODELS_FETCH: '1',
    }),
    args: ({ output, prompt, resume, args }) => [
      'run',
      ...(output === 'text' ? [] : ['--format', 'json']),
      ...prefixWithFlag('--session', resume),
      ...args,
      ...prompt,
    ],
  },
  gemini: {
    getFiles: () => ({
      '.gemini/settings.json': JSON.stringify({
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        privacy: { usageStatisticsEnabled: false },
        security: { auth: { selectedType: 'gemini-api-key' } },
        telemetry: { enabled: false },
      }),
    }),
    getEnv: (url) => ({ GEMINI_API_KEY: 'dummy', GOOGLE_GEMINI_BASE_URL: url, GEMINI_CLI_TRUST_WORKSPACE: 'true' }),
    args: ({ output, prompt, resume, args }) => [
      ...['--yolo', '-m', 'demo', '--output-format', FORMATS[output] as string],
      ...prefixWithFlag('--resume', resume),
      ...args,
      ...prefixWithFlag('-p', prompt),
    ],
  },
  pi: {
    getFiles: (url) => ({ '.pi/agent/models.json': JSON.stringify({ providers: { mock: defineProvider(url) } }) }),
    getEnv: () => ({ PI_OFFLINE: '1' }),
    args: ({ output, prompt, resume, args }) => [
      ...['--model', 'mock/demo', ...(output === 'events' ? ['--mode', 'json'] : ['--print'])],
      ...prefixWithFlag('--session', resume),
      ...args,
      ...prompt,
    ],
  },
  copilot: {
    getFiles: () => ({}),
    getEnv: (url) => ({
      COPILOT_OFFLINE: 'true',
      COPILOT_AUTO_UPDATE: 'false',
      COPILOT_MODEL: 'demo',
      COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
      COPILOT_PROVIDER_API_KEY: 'dummy',
    }),
    args: ({ output, prompt, resume, args }) => [
      ...['--allow-all', '--output-format', output === 'events' ? 'json' : 'text'],
      ...resume.map((id) => `--resume=${id}`),
      ...args,
      ...prefixWithFlag('-p', prompt),
    ],
  },
  openclaw: {
    getFiles: (url) => ({
      '.openclaw/openclaw.json': JSON.stringify({
        update: { checkOnStart: false },
        telemetry: { enabled: false },
        discovery: { mdns: { mode: 'off' } },
        logging: { file: '~/openclaw.log' },
        agents: { defaults: { model: { primary: 'mock/demo' }, workspace: '~/../app', skipBootstrap: true } },
        models: { catalogRefresh: { enabled: false }, providers: { mock: defineProvider(url) } },
      }),
    }),
    getEnv: () => ({ OPENCLAW_NO_AUTO_UPDATE: '1', OPENCLAW_DISABLE_BONJOUR: '1', DO_NOT_TRACK: '1' }),
    args: ({ output, prompt, resume, args }) => [
      ...['agent', '--local', '--agent', 'main', ...(output === 'text' ? [] : ['--json'])],
      ...prefixWithFlag('--session-id', resume),
      ...args,
      ...prefixWithFlag('--message', prompt),
    ],
  },
};

export const CODE_MODE_ARGS = ['--model', 'gpt-6.3-astra'];
