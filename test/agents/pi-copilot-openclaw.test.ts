import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { openclaw } from '../../src/agents/openclaw/index.js';
import { Tracker } from '../../src/analysis/tracker.js';
import { resolveLimits } from '../../src/core/limits.js';
import { applyGuard } from '../../src/hooks/guard.js';
import { detectLaunch } from '../../src/monitor/launch.js';
import { scan } from '../../src/scan/scan.js';
import { readFixtureRecords } from './read-events.js';

const [PI, COPILOT, OPENCLAW] = ['pi-1.12.0', 'copilot-1.0.102', 'openclaw-2026.9.6'];
const readRecording = (directory, name) => readFixtureRecords(`recordings/${directory}/${name}.jsonl`);
const scanRecords = async (records) =>
  (await scan(Readable.from(records.map((record) => `${JSON.stringify(record)}\n`)))).sessions;

test.for([
  ['pi', PI],
  ['copilot', COPILOT],
  ['openclaw', OPENCLAW],
  ['openclaw', 'openclaw-2026.7.35'],
  ['qwen', 'qwen-0.35.1'],
])('%s is told from the agents with similar records, in %s', async ([agent, directory]) => {
  const [fromFile, fromStdout] = await Promise.all(
    ['session', 'stream'].map((form) => scanRecords(readRecording(directory, `a-clean.${form}`))),
  );
  expect(fromFile).toMatchObject([{ agent, sessionId: expect.any(String), usage: { tokens: 2100 } }]);
  expect(fromStdout).toMatchObject([{ agent, sessionId: fromFile[0].sessionId }]);
});

test.for([PI, COPILOT, OPENCLAW])('%s: a clean run does not hide the abandoned run before it', async (directory) => {
  const records = ['b-passive-wait', 'a-clean'].flatMap((name) => readRecording(directory, `${name}.stream`));
  expect(await scanRecords(records)).toMatchObject([{ verdict: 'abandoned' }, { verdict: 'clean' }]);
});

test.for([
  [PI, /"role":"(assistant|toolResult)"/g, '"role":"future_$1"'],
  [OPENCLAW, /"role":"(assistant|toolResult)"/g, '"role":"future_$1"'],
  [COPILOT, /"type":"(assistant|tool)\.(?=message|execution)/g, '"type":"$1.future_'],
])('%s: a session whose output has unknown types is not clean', async ([directory, pattern, replacement]) => {
  for (const form of directory === COPILOT ? ['session', 'stream'] : ['session']) {
    const text = JSON.stringify(readRecording(directory, `a-clean.${form}`)).replaceAll(pattern, replacement);
    expect(await scanRecords(JSON.parse(text))).toMatchObject([{ verdict: expect.stringMatching(/unknown|open/) }]);
  }
});

test('pi: a request that is being retried is not a failure', async () => {
  const records = readRecording(PI, 'h-http-429.session');
  expect(await scanRecords(records.slice(0, -1))).toMatchObject([{ verdict: 'open' }]);
  expect(await scanRecords(records)).toMatchObject([{ verdict: 'failed', error: { kind: 'quota' } }]);
});

test('Copilot CLI: a shellId that is used again is another task', async () => {
  const finished = readRecording(COPILOT, 'b-task-finishes.session').slice(0, -1);
  const stuck = readRecording(COPILOT, 'b-stuck-watch.session').slice(1);
  const [session] = await scanRecords([...finished, ...stuck]);
  expect(session).toMatchObject({ verdict: 'stuck', tasks: [{ command: expect.stringContaining('until') }] });
});

test.for([
  ['a sender', { __openclaw: { senderIsOwner: true, senderId: '42' } }],
  ['a provenance', { provenance: { kind: 'internal_system' } }],
  ['an envelope', { content: '[Sat 2027-01-09 01:00 UTC] Run the task.' }],
])('OpenClaw: a task may resume a Gateway session, whose prompt has %s', async ([, members]) => {
  const toGateway = (record) =>
    record.message?.role === 'user' ? { ...record, message: { ...record.message, ...members } } : record;
  const scanGateway = (name) => scanRecords(readRecording(OPENCLAW, `${name}.session`).map(toGateway));
  expect(await scanGateway('b-passive-wait')).toMatchObject([{ verdict: 'open' }]);
  expect(await scanGateway('f-until-loop')).toMatchObject([{ verdict: 'clean' }]);
  expect(await scanGateway('i-hooks-local')).toMatchObject([{ verdict: 'abandoned' }]);
});

test.for([
  ['pi -p go @spec.md -nt -xt bash -c', 'pi -p -nt -xt bash --session ID NEXT'],
  [
    'npx @earendil-works/pi-coding-agent --fork a --mode json -- go',
    'npx @earendil-works/pi-coding-agent --mode json --session ID NEXT',
  ],
  [
    'copilot --deny-tool a b -p go -r --attachment x.png -C app',
    'copilot --deny-tool a b -C app --resume=ID --prompt NEXT',
  ],
  [
    'openclaw --profile ci agent --local --agent ops --message-file t.md',
    'openclaw --profile ci agent --local --agent ops --session-id ID --message NEXT',
  ],
])('%s resumes as %s', ([line, expected]) => {
  const { invocation } = detectLaunch(line.split(' '));
  expect(invocation.findResumeObstacle({ env: {}, hasStdinPrompt: false })).toBeUndefined();
  expect(invocation.buildResumeArgv('ID', 'NEXT').join(' ')).toBe(expected);
});

test.for([
  ['pi -p go --no-session', 'does not save'],
  ['pi -p first second', 'several prompts'],
  ['openclaw agent exec go', 'cannot resume'],
  ['openclaw agent --agent main -m go', 'another process'],
])('%s cannot be resumed', ([line, cause]) => {
  expect(detectLaunch(line.split(' ')).invocation.findResumeObstacle({ env: {} })).toContain(cause);
});

test.for([
  ['openclaw agent exec go', 'only in `agent --local`'],
  ['env OPENCLAW_STATE_DIR=state openclaw agent --local -m go', 'another configuration'],
  ['openclaw agent --local -m go', 'openclaw.json'],
])('--guard leaves the configuration of %s alone, and says why', async ([line, cause]) => {
  const guard = await applyGuard({ argv: line.split(' '), env: { HOME: process.env.HOME } });
  guard.cleanUp();
  expect(guard.notices).toEqual([expect.stringContaining(cause)]);
  expect(guard.env.OPENCLAW_CONFIG_PATH).toBeUndefined();
});

test.for([
  ['before', 'clean'],
  ['after', 'abandoned'],
])('OpenClaw: a build whose process disappears %s the final "Done." is %s', ([order, verdict]) => {
  const tracker = new Tracker(openclaw, { limits: resolveLimits(), disable: [] });
  const text = JSON.stringify(readRecording(OPENCLAW, 'f-until-loop.session')).replace(/until [^"]+/, 'make all');
  const read = openclaw.createReader();
  const records = JSON.parse(text).map((record) => read(record)?.events ?? []);
  const createSample = (...entries) => ({
    type: 'process-sample',
    sample: { operations: new Map(entries), orphans: [], otherWork: false, readingStdin: false },
  });
  const build = { pids: [76], working: true, idlePorts: [], kept: false, producer: { state: 'unknown' } };
  const events = [
    { type: 'agent-started', hasExternalInput: false, resumed: false },
    ...records.slice(0, -1).flat(),
    createSample(['plaid-gulf', build]),
    ...records.at(-1).toSpliced(order === 'before' ? 0 : Infinity, 0, createSample()),
    { type: 'agent-exited' },
  ];
  for (const [index, event] of events.entries()) tracker.applyEvent(event, { at: index * 1000 });
  tracker.evaluateRules();
  expect(tracker.getVerdict().verdict).toBe(verdict);
});
