// A harness around the Claude Agent SDK, with an --abort-on-stuck-watch of its own:
//
//   npx tsx sdk-harness.ts --abort-on-stuck-watch --max-wait 10m "Merge when CI passes"
//
// A monitor sees messages, not processes: it cannot tell that a loop waits on a build which is still running.
// Set --max-wait above your longest such wait, or wrap the agent with `supervise`, which can tell.
import { parseArgs } from 'node:util';
import { query } from '@anthropic-ai/claude-agent-sdk';
import { createMonitor } from 'stuckwatch';

const EXIT_STUCK = 75;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { 'abort-on-stuck-watch': { type: 'boolean' }, 'max-wait': { type: 'string' } },
});

const abortController = new AbortController();
const monitor = createMonitor({
  maxWait: values['max-wait'],
  // Called from a timer too: a stuck agent sends no messages.
  onFinding({ rule, message }) {
    console.error(`${rule}: ${message}`);
    if (rule === 'stuck-watch' && values['abort-on-stuck-watch']) abortController.abort();
  },
});

try {
  const options = { abortController, allowedTools: ['Bash'] };
  for await (const message of query({ prompt: positionals.join(' '), options })) {
    monitor.feed(message);
    if (message.type === 'result' && message.subtype === 'success') console.log(message.result);
  }
} catch (error) {
  if (!abortController.signal.aborted) throw error;
} finally {
  monitor.end();
}

const verdict = abortController.signal.aborted ? 'stuck' : monitor.verdict();
console.error(`verdict: ${verdict}`);
if (values['abort-on-stuck-watch'] && ['stuck', 'abandoned', 'blocked'].includes(verdict))
  process.exitCode = EXIT_STUCK;
