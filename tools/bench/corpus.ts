import {
  appendFileSync,
  globSync,
  mkdirSync,
  mkdtempDisposableSync,
  readdirSync,
  readFileSync,
  statSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export type CorpusFile = [name: string, content: string | Buffer];

/** Writes `files` as the Claude Code project of a temporary home directory. A repeated file name appends. */
export function createCorpus(files: Iterable<CorpusFile>) {
  const temporary = mkdtempDisposableSync(join(tmpdir(), 'stuckwatch-bench-'));
  const directory = join(temporary.path, '.claude/projects/app');
  mkdirSync(directory, { recursive: true });
  for (const [name, content] of files) appendFileSync(join(directory, name), content);
  const paths = readdirSync(directory).map((name) => join(directory, name));
  const mb = paths.reduce((sum, path) => sum + statSync(path).size, 0) / 1e6;
  return { home: temporary.path, directory, paths, mb, [Symbol.dispose]: temporary.remove };
}

/** Yields the session files below `directory` repeatedly, each round with other ids, until they total `mb`. */
export function* copySessions(directory: string, mb: number): Generator<[name: string, content: string]> {
  const paths = globSync('**/*.jsonl', { cwd: directory })
    .sort()
    .map((path) => join(directory, path))
    .filter((path) => statSync(path).size > 0);
  if (paths.length === 0) throw new Error(`${directory} has no *.jsonl session files`);
  for (let index = 0, totalBytes = 0; totalBytes < mb * 1e6; index++) {
    const text = replaceIds(
      readFileSync(paths[index % paths.length] as string, 'utf8'),
      Math.floor(index / paths.length),
    );
    totalBytes += Buffer.byteLength(text);
    yield [`${String(index).padStart(5, '0')}.jsonl`, text.endsWith('\n') ? text : `${text}\n`];
  }
}

/** Puts `copyIndex` into every UUID and every id of a message, request or call: readers drop records with a known id. */
export function replaceIds(text: string, copyIndex: number): string {
  const tag = copyIndex.toString(16).padStart(4, '0');
  return text.replace(/(-[\da-f]{4}-[\da-f]{4}-)[\da-f]{4}|("(?:msg|req|toolu|call)_)/g, `$1$2${tag}`);
}
