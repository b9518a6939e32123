import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { renderLiveTable } from '../../src/output/report/live-table.js';
import { isProgramMissing } from '../process/process-fixture.js';
import { CLI, createTempDirectory, waitUntil } from '../support/cli.js';
import { appendToLog, createClaudeLogBuilder, LOOP } from './support.js';

describe('the live table', () => {
  const createSession = (verdict, name, tasks = 0) => {
    const operations = Array.from({ length: tasks }, (_, n) => ({
      id: `b${n}`,
      bound: 'none',
      text: LOOP,
      waitedMs: 61_000,
    }));
    return { verdict, agent: 'claude', name, state: 'turn ended', idleMs: 5000, operations };
  };
  const sessions = [
    createSession('clean', 'a'),
    createSession('open', '\x1b[2Jb\nc', 1),
    createSession('stuck', 'z'.repeat(99), 9),
  ];

  test('fits any terminal, and holds no control character', () => {
    for (const width of [0, 1, 9, 20, 71, 72, 200]) {
      for (const height of [1, 2, 5, 9, 50]) {
        const lines = renderLiveTable(sessions, { colour: false, width, height });
        expect(lines.length).toBeLessThanOrEqual(height);
        expect(lines.filter((line) => line.length > width || /\p{Cc}/u.test(line))).toEqual([]);
      }
    }
  });

  test('shows the worst first, and counts those that do not fit', () => {
    const lines = renderLiveTable(sessions, { colour: false, width: 79, height: 8 });
    expect(lines[1]).toMatch(/^stuck/);
    expect(lines.at(-1)).toBe('3 sessions: 1 stuck, 1 open, 1 clean (2 not shown)');
  });

  test.skipIf(isProgramMissing('tmux'))(
    'is redrawn in place, below the findings, and survives a resize',
    async (context) => {
      const directory = createTempDirectory();
      const socket = join(createTempDirectory(), 's');
      const runTmux = (...args) =>
        execFileSync('tmux', ['-f', '/dev/null', '-S', socket, ...args], { encoding: 'utf8' });
      const script =
        'trap : INT; before=$(stty -g); "$@"; echo "exit $?"; [ "$before" = "$(stty -g)" ] && echo same; cat';
      runTmux(
        'new',
        '-d',
        '-x',
        '120',
        '-y',
        '40',
        'sh',
        '-c',
        script,
        'sh',
        CLI,
        'watch',
        directory,
        '--max-wait',
        '2s',
      );
      context.onTestFinished(() => void runTmux('kill-server'));
      const waitForScreen = (pattern) =>
        waitUntil(() => {
          const screen = runTmux('capture-pane', '-p');
          return pattern.test(screen) && screen;
        });

      await waitForScreen(/No live sessions yet/);
      appendToLog(join(directory, 'run.jsonl'), createClaudeLogBuilder('s').createStuckSession());
      const wideScreen = await waitForScreen(
        /^stuck .* claude +run\.jsonl +turn ended with 1 task\n +\d+s +no bound +b1 +until/m,
      );
      expect(wideScreen).toMatch(/error stuck-watch[\s\S]*VERDICT/);
      expect(wideScreen.match(/VERDICT|No live/g)).toEqual(['VERDICT']);

      runTmux('resize-window', '-x', '40', '-y', '12');
      await waitForScreen(/^\s*VERDICT +WAITED +SESSION +STATE\nstuck .*\n.*no bound.*\n1 session: 1 stuck\s*$/);
      runTmux('send-keys', 'C-c');
      await waitForScreen(/exit 0\nsame/);
    },
  );
});
