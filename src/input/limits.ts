/** A record that exceeds either limit is skipped and reported as `too-large`. */
export const MAX_RECORD_BYTES = 16 * 1024 * 1024;
export const MAX_NESTING = 1000;
