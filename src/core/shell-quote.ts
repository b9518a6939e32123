/** Quotes `word` for a POSIX shell if it contains special characters. */
export const quoteShellWord = (word: string): string =>
  /^(?!\w+=)[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
