import { describe, expect, it } from 'vitest';
import { CLEAN_OUTCOME, createRunEndedOutcome, runScripted } from './scripted.js';

async function repeatUntilResumed(agent) {
  agent.init();
  while (!agent.resumed) {
    agent.call('Grep', { pattern: 'parseInvoice' })('No matches found');
    await agent.sleep(20);
  }
  agent.writeFileSync('arguments.txt', agent.args.join(' '));
  agent.finish('The parser is fixed.');
}

describe.concurrent('an agent that repeats a call', () => {
  it('ends the run at --max-repeats', async (context) => {
    const { outcome } = await runScripted(context, '--on-stuck abort --max-repeats 10', repeatUntilResumed);
    expect(outcome).toEqual(createRunEndedOutcome('no-progress'));
  });

  it('is resumed under restart, and told what it repeated', async (context) => {
    const { outcome, read } = await runScripted(context, '--on-stuck restart', repeatUntilResumed);
    expect(outcome).toEqual({ ...CLEAN_OUTCOME, actions: ['end-run no-progress', 'resume no-progress'] });
    expect(read('arguments.txt')).toContain('Repeated Grep call: pattern=parseInvoice');
  });

  it('is left alone while a detached command works', async (context) => {
    const { outcome } = await runScripted(context, '--on-stuck abort --max-repeats 10 --max-wait 1s', async (agent) => {
      const { existsSync } = process.getBuiltinModule('node:fs');
      agent.init();
      await agent.shell('(sleep 4; touch done) >/dev/null 2>&1 &');
      while (!existsSync('done')) {
        agent.call('Bash', { command: 'ls done' })('No such file');
        await agent.sleep(20);
      }
      agent.finish('The export is finished.');
    });
    expect(outcome).toEqual(CLEAN_OUTCOME);
  });
});
