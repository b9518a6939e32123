import { expect, test } from 'vitest';
import { formatResumeMessage, formatStopReason } from '../../src/monitor/agent-messages.js';
import { runCli } from '../support/cli.js';

const command = 'until sqlcmd -S db -P hunter22 -Q "SELECT 1"; do sleep 1; done';
const finding = {
  rule: 'stuck-watch',
  message: `Waits on ${command}`,
  fix: 'Add a timeout.',
  command,
  replacement: command,
};

test.for([
  ['stop reason', formatStopReason(finding)],
  ['resume message', formatResumeMessage([finding])],
])('the %s quotes the command without its secret', ([, text]) => {
  expect(text).toContain('The command: until sqlcmd -S db -P [REDACTED] -Q');
  expect(text).not.toContain('hunter22');
});

test("the Stop hook quotes a task's command without its secret", async () => {
  const input = JSON.stringify({
    hook_event_name: 'Stop',
    stop_hook_active: false,
    last_assistant_message: "I'll wait for the database to come up.",
    background_tasks: [{ id: 'b1', type: 'shell', status: 'running', command }],
  });
  const { stdout } = await runCli(['hook'], { input, env: { CLAUDE_CODE_ENTRYPOINT: 'sdk-cli' } });
  expect(stdout).toContain('sqlcmd -S db -P [REDACTED]');
  expect(stdout).not.toContain('hunter22');
});
