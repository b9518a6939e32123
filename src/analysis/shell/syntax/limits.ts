export const MAX_CHARACTERS = 256 * 1024;
export const MAX_PIPELINE_STAGES = 50;
const MAX_DEPTH = 100;
const MAX_STEPS = 2500;

/** `message` completes the sentence "The command …". */
export class UnanalyzableCommandError extends Error {}

/** Limits the work of analyzing one command: functions, variables and `eval` can expand exponentially. */
export class AnalysisBudget {
  #stepCount = 0;
  #depth = 0;
  #characterCount = 0;

  runStep<T>(read: () => T): T {
    if (++this.#stepCount > MAX_STEPS) throw new UnanalyzableCommandError(`has more than ${MAX_STEPS} parts`);
    if (++this.#depth > MAX_DEPTH) throw new UnanalyzableCommandError(`is nested more than ${MAX_DEPTH} levels deep`);
    const result = read();
    this.#depth--;
    return result;
  }

  consumeCharacters(characterCount: number): void {
    this.#characterCount += characterCount;
    if (this.#characterCount > 8 * MAX_CHARACTERS) throw new UnanalyzableCommandError('expands to too much text');
  }
}
