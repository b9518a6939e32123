import {
  closeSync,
  constants,
  fsyncSync,
  ftruncateSync,
  openSync,
  readFileSync,
  renameSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { asNumber, asRecord } from '../../core/json.js';
import { type JobState, STATE_VERSION, stateSchema } from './state.js';

/** Disk space preallocated for the result, which must be written even if the job fills the disk. */
const RESERVE_FILE = { name: 'state.reserve', bytes: 16 * 1024 };

export const getStatePath = (directory: string): string => join(directory, 'state.json');

/** Error messages are phrased to follow the file name. */
export function readState(directory: string): JobState {
  const text = readFileSync(getStatePath(directory), 'utf8');
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw new Error('it is damaged: not JSON');
  }
  const version = asNumber(asRecord(value).version) ?? 0;
  if (version > STATE_VERSION) throw new Error(`a newer stuckwatch wrote it, in format ${version}`);
  const { data, error } = stateSchema.safeParse(value);
  if (error) throw new Error(`it is damaged: no valid ${error.issues[0]?.path.join('.') || 'state'}`);
  return data;
}

/** Atomic and durable: readers see the old or the new state, even after a system crash. */
export function writeState(directory: string, state: JobState): void {
  const tempPath = join(directory, state.status === 'running' ? 'state.draft' : RESERVE_FILE.name);
  const bytes = Buffer.from(`${JSON.stringify(state, undefined, 2)}\n`);
  // No O_TRUNC, which would release the preallocated space.
  const fd = openSync(tempPath, constants.O_WRONLY | constants.O_CREAT, 0o600);
  try {
    writeFileSync(fd, bytes);
    ftruncateSync(fd, bytes.length);
    fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
  renameSync(tempPath, getStatePath(directory));
}

export function reserveResultSpace(directory: string, state: JobState): void {
  const bytes = Buffer.byteLength(JSON.stringify(state)) + RESERVE_FILE.bytes;
  writeFileSync(join(directory, RESERVE_FILE.name), Buffer.alloc(bytes, ' '), { mode: 0o600 });
}
