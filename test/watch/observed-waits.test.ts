import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { createScriptedAgent, STREAM_ARGS } from '../run/scripted.js';
import { waitUntil } from '../support/cli.js';
import { startWatch } from './support.js';

const LOOP = 'until [ -e done ]; do sleep 0.3; done';

async function waitInScript(agent, { script, stdin }) {
  agent.init();
  agent.writeFileSync('job.sh', `#!/bin/bash\n${script}\n`, { mode: 0o755 });
  await agent.waitFor('./job.sh', { stdin });
}

describe.skipIf(process.platform !== 'linux').concurrent('watch --kill', () => {
  test.for([
    ['stops a loop in a script', { script: LOOP }, 'null'],
    ['stops a script that is blocked on stdin', { script: 'sort', stdin: 'pipe' }, 'null'],
    [
      'spares a script whose detached producer lives',
      { script: `setsid -f sh -c 'sleep 12; touch done'\n${LOOP}` },
      '0',
    ],
  ])('%s', async ([, data, exitCode], context) => {
    const agent = createScriptedAgent(context, waitInScript, data);
    const env = { ...process.env, ...agent.env };
    spawn('sh', ['-c', '"$@" > run.jsonl', 'sh', agent.program, ...STREAM_ARGS], { cwd: agent.cwd, env });
    await waitUntil(() => agent.read('run.jsonl')?.includes('"result"'));
    await startWatch(context, [join(agent.cwd, 'run.jsonl'), '--kill', '--max-wait', '2s']);
    const match = await waitUntil(() => /The task ended with (\w+)/.exec(agent.read('run.jsonl') ?? ''), 60_000);
    context.expect(match[1]).toBe(exitCode);
  });
});
