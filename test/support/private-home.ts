// Isolates tests from the user's settings, transcripts and API keys.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';

const USER_VARIABLE_PATTERN =
  /^(ANTHROPIC|CLAUDE|CODEX|OPENAI|OPENCODE|OPENCLAW|PI_|COPILOT|QWEN|GEMINI|GOOGLE|XDG_|STUCKWATCH_HOME$|(FORCE|NO)_COLOR$)/;
for (const name of Object.keys(process.env)) if (USER_VARIABLE_PATTERN.test(name)) delete process.env[name];

const home = mkdtempSync(join(tmpdir(), 'stuckwatch-home-'));
process.env.HOME = home;
afterAll(() => rmSync(home, { recursive: true, force: true }));
