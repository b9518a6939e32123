// Runs a real agent CLI, directly or under `stuckwatch run`, against a scripted model on loopback.
//
// Call `runAgent({ agent, script, stuckwatchArgs })` to run it once and get an `AgentRun`; `test/e2e` has examples. To
// resume, signal or watch a run, use `openSandbox`, then `sandbox.run({ resume: id })` or `sandbox.start()`. The
// sandbox's processes are killed when the test ends. Outside vitest, use ./sandbox.ts.
//
// Every CLI but `claude` must be installed once with ./install-agents.ts; guard its tests with `isAgentMissing`.
import { onTestFinished } from 'vitest';
import { createSandbox, type RunOptions, type SandboxOptions } from './sandbox.js';

export { CLAUDE_VERSIONS, isAgentMissing } from './agent-clis.js';
export { CODE_MODE_ARGS } from './profiles.js';
export type { AgentRun, RunOptions } from './sandbox.js';
export * from './script.js';
export { SERVER_PROJECT_FILES } from './server-project.js';

/** In a concurrent test, pass the test's context. */
export async function openSandbox(options: SandboxOptions, context = { onTestFinished }) {
  const sandbox = await createSandbox(options);
  context.onTestFinished(sandbox.dispose);
  return sandbox;
}

export async function runAgent(options: SandboxOptions & RunOptions, context = { onTestFinished }) {
  const sandbox = await openSandbox(options, context);
  return { ...(await sandbox.run(options)), sandbox };
}
