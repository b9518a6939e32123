import { readFileSync } from 'node:fs';
import { getFixturePath } from '../../test/support/cli.js';
import { createHookRun } from './calls.js';
import { type CorpusFile, copySessions, createCorpus, replaceIds } from './corpus.js';
import { compareRuns, describeCost, printResult } from './measure.js';
import { createScanRun } from './scan.js';

const CODEX_RECORDING = 'recordings/codex-0.177.4/c-polls-then-exit.session.jsonl';
const FINAL_MESSAGE = "I'll wait for CI to finish.";

export function benchmarkLargeInputs(sessionDirectory: string) {
  using transcript = createCorpus(joinSessions(sessionDirectory, 100));
  using codexLog = createCorpus(repeatCodexTurns(50));
  const costs = compareRuns(
    {
      'a Stop that reads a 100 MB transcript': createHookRun({
        hook_event_name: 'Stop',
        stop_hook_active: false,
        last_assistant_message: FINAL_MESSAGE,
        transcript_path: transcript.paths[0],
        background_tasks: [],
      }),
      'scan of that transcript': createScanRun('--no-cache', transcript.directory),
      'scan of a 50 MB Codex session file': createScanRun('--no-cache', codexLog.directory),
    },
    3,
  );
  for (const [name, cost] of Object.entries(costs)) printResult(name, describeCost(cost));
}

/** Yields one session of `mb`, which ends with `FINAL_MESSAGE`. */
function* joinSessions(sessionDirectory: string, mb: number): Generator<CorpusFile> {
  for (const [, text] of copySessions(sessionDirectory, mb))
    yield ['s.jsonl', text.replace(/"sessionId":"[^"]*"/g, '"sessionId":"s"')];
  const message = { role: 'assistant', content: [{ type: 'text', text: FINAL_MESSAGE }], stop_reason: 'end_turn' };
  yield ['s.jsonl', `${JSON.stringify({ type: 'assistant', sessionId: 's', isSidechain: false, message })}\n`];
}

function* repeatCodexTurns(mb: number): Generator<CorpusFile> {
  const text = readFileSync(getFixturePath(CODEX_RECORDING), 'utf8');
  const headerLength = text.indexOf('\n') + 1;
  const turns = text.slice(headerLength);
  yield ['rollout.jsonl', text.slice(0, headerLength)];
  for (let index = 0; index < (mb * 1e6) / turns.length; index++) yield ['rollout.jsonl', replaceIds(turns, index)];
}
