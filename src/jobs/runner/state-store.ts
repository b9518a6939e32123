import type { RunningState } from '../store/state.js';
import { writeState } from '../store/state-file.js';

/** The state of a running job, which only its runner writes. */
export interface StateStore {
  readonly state: RunningState;
  update(change: Partial<RunningState>): void;
  /** Throws if the state cannot be written. */
  save(): void;
  /** Writes the state if it has changed. Ignores errors such as ENOSPC; the next call retries. */
  trySave(): void;
}

export function createStateStore(directory: string, initialState: RunningState): StateStore {
  const state = { ...initialState };
  let savedJson = JSON.stringify(state);
  function save(): void {
    const text = JSON.stringify(state);
    if (text !== savedJson) writeState(directory, state);
    savedJson = text;
  }
  return {
    state,
    update: (change) => void Object.assign(state, change),
    save,
    trySave() {
      try {
        save();
      } catch {}
    },
  };
}
