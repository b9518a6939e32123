import { sanitizeForTerminal } from '../../output/masking/safe-text.js';

/** Writes a result as one line of JSON, or as text. */
export function printResult<T>(
  result: T,
  { json }: { json?: boolean | undefined },
  formatLines: (result: T) => string[],
): void {
  const text = json ? [JSON.stringify(result)] : formatLines(result).map(sanitizeForTerminal);
  if (text.length > 0) process.stdout.write(`${text.join('\n')}\n`);
}
