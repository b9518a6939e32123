import { expect, test } from 'vitest';
import { readCall } from '../../../src/agents/claude/tool-calls.js';

test.each([
  [{ timeout_ms: 500 }, 500],
  [{ timeoutMs: 90_000 }, 90_000],
  [{ timeout_seconds: 7200 }, 7_200_000],
  [{ timeout: 600 }, 600_000],
  [{ timeout: 30_000 }, 30_000],
  [{ timeout: 0 }, undefined],
  [{ timeout: 'soon' }, undefined],
])('an MCP call with %j declares %s ms', (input, ms) => {
  expect(readCall({ name: 'mcp__ci__wait', input }, undefined).timeoutMs).toBe(ms);
});
