/** Converts a string or a number to a string, and any other `value` to the empty string. */
export const asText = (value: unknown): string =>
  typeof value === 'string' ? value : typeof value === 'number' ? String(value) : '';
