import { afterEach, expect, test, vi } from 'vitest';
import { createProgressBar } from '../../src/scan/progress-bar.js';

afterEach(() => vi.useRealTimers());

test('appears only on a long scan, fits the terminal, and is erased', () => {
  vi.useFakeTimers();
  const written: string[] = [];
  const bar = createProgressBar({ columns: 36, write: (text) => written.push(text) });
  const halfway = { files: 5, totalFiles: 10, bytes: 50, totalBytes: 100 };
  bar.update(halfway);
  bar.clear();
  expect(written).toEqual([]);
  vi.advanceTimersByTime(1000);
  bar.update(halfway);
  bar.update(halfway);
  bar.clear();
  expect(written).toEqual([`\r\u001b[K${'█'.repeat(12)}${'░'.repeat(12)} 50%  file `, '\r\u001b[K']);
});
