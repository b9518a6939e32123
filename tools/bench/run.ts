import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  CACHE_DIRECTORY,
  compareRuns,
  createIsolatedEnv,
  describeCost,
  getPercentile,
  printAgainstTarget,
  printResult,
  STUCKWATCH_ARGV,
} from './measure.js';

/** Returns the argv of a mock Claude Code stream. `script` can call `toolCall(n)`, which emits two events. */
const createAgentArgv = (script: string) => [
  process.execPath,
  '--input-type=module',
  '-e',
  `import { once } from 'node:events';
  import { setTimeout as sleep } from 'node:timers/promises';
  const emit = (record) => process.stdout.write(JSON.stringify({ ...record, session_id: 's' }) + '\\n');
  const message = (type, block) => emit({ type, message: { role: type, content: [block] }, sentAt: String(process.hrtime.bigint()) });
  const toolCall = (n) => {
    message('assistant', { type: 'tool_use', id: 't' + n, name: 'Bash', input: { command: 'cat src/file-' + n + '.ts' } });
    return message('user', { type: 'tool_result', tool_use_id: 't' + n, content: 'line\\n'.repeat(40) });
  };
  emit({ type: 'system', subtype: 'init', model: 'm', tools: [], claude_code_version: '2.1.358' });
  ${script}
  emit({ type: 'result', subtype: 'success', is_error: false, result: 'Done.' });`,
];

const wrapWithRun = (argv: string[]) => [...STUCKWATCH_ARGV, 'run', '--', ...argv];

function startProcess([program, ...args]: string[]) {
  const child = spawn(program as string, args, {
    cwd: CACHE_DIRECTORY,
    env: createIsolatedEnv(),
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const done = once(child, 'close').then(([code]) => {
    if (code !== 0) throw new Error(`run exited with ${code}`);
  });
  return { pid: child.pid as number, lines: createInterface({ input: child.stdout }), done };
}

export async function benchmarkRun() {
  const costs = compareRuns(
    { unwrapped: { argv: createAgentArgv('') }, wrapped: { argv: wrapWithRun(createAgentArgv('')) } },
    15,
  );
  printResult('a short run, unwrapped', describeCost(costs.unwrapped));
  printResult('a short run, wrapped', describeCost(costs.wrapped));
  printAgainstTarget('time added', costs.wrapped.wallMs - costs.unwrapped.wallMs, ' ms', { required: 300, goal: 150 });
  await measureLatency();
  if (process.platform !== 'linux') return;
  await measureIdleCpu();
  await measureMemoryOverTime();
}

async function measureLatency() {
  const { lines, done } = startProcess(
    wrapWithRun(createAgentArgv('await sleep(500); for (let n = 0; n < 1500; n++) { toolCall(n); await sleep(3); }')),
  );
  const delays: number[] = [];
  lines.on('line', (line) => {
    const { sentAt } = JSON.parse(line);
    if (sentAt) delays.push(Number(process.hrtime.bigint() - BigInt(sentAt)) / 1e6);
  });
  await done;
  printAgainstTarget(`p99 delay of ${delays.length} lines`, getPercentile(delays, 99), ' ms', { required: 5 });
}

async function measureIdleCpu() {
  const seconds = 20;
  const { pid, done } = startProcess(wrapWithRun(createAgentArgv(`await sleep(${(seconds + 4) * 1000});`)));
  await sleep(3000);
  const before = getTreeCpuMs(pid);
  await sleep(seconds * 1000);
  printAgainstTarget('share of a core while the agent idles', (getTreeCpuMs(pid) - before) / seconds / 10, '%', {
    required: 1,
  });
  await done;
}

async function measureMemoryOverTime() {
  const script =
    "for (let n = 0; n < 500000; n++) if (!toolCall(n)) await once(process.stdout, 'drain'); await sleep(1000);";
  const { pid, lines, done } = startProcess(wrapWithRun(createAgentArgv(script)));
  const samples: string[] = [];
  let lineCount = 0;
  lines.on('line', () => {
    if (++lineCount % 200_000 !== 0) return;
    samples.push((Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024).toFixed(0));
  });
  await done;
  printResult('memory at each 200,000 of a million events', `${samples.join(', ')} MB`);
}

/** Returns the CPU time of all threads of `pid` and its descendants. */
function getTreeCpuMs(pid: number): number {
  let ms = 0;
  for (const thread of readdirSync(`/proc/${pid}/task`)) {
    const readNumbers = (file: string) =>
      readFileSync(`/proc/${pid}/task/${thread}/${file}`, 'utf8').match(/\d+/g) ?? [];
    ms += Number(readNumbers('schedstat')[0]) / 1e6;
    for (const child of readNumbers('children')) ms += getTreeCpuMs(Number(child));
  }
  return ms;
}
