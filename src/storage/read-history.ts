import { readFileSync } from 'node:fs';
import { getHistoryDirectory, listHistoryFiles } from './history.js';
import type { RunRecord } from './history-record.js';

interface HistoryProblem {
  file: string;
  message: string;
}

/** Reads the records whose JSON text passes `isSelected`, newest first. A file that cannot be read is a problem. */
export async function readHistory(
  isSelected: (json: string) => boolean = () => true,
): Promise<{ records: RunRecord[]; problems: HistoryProblem[] }> {
  const records: RunRecord[] = [];
  const problems: HistoryProblem[] = [];
  const addProblem = (file: string, error: unknown): void => {
    const { code, message } = error as NodeJS.ErrnoException;
    // No run has been recorded yet, or a concurrent run has pruned the file.
    if (code !== 'ENOENT') problems.push({ file, message: error instanceof SyntaxError ? 'it is not JSON' : message });
  };
  let files: string[] = [];
  try {
    files = listHistoryFiles().filter((path) => path.endsWith('.json'));
  } catch (error) {
    addProblem(getHistoryDirectory(), error);
  }
  for (const file of files) {
    try {
      const json = readFileSync(file, 'utf8');
      if (isSelected(json)) records.push((await import('./history-record.js')).parseRunRecord(json));
    } catch (error) {
      addProblem(file, error);
    }
  }
  return { records: records.sort((a, b) => Date.parse(b.startedAt) - Date.parse(a.startedAt)), problems };
}
