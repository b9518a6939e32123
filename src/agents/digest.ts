/**
 * A short string that is equal for equal texts, so that calls can be compared without their arguments being kept.
 * Importing `node:crypto` up front would slow every hook call.
 */
export const computeDigest = (text: string): string =>
  text.length <= 200 ? text : process.getBuiltinModule('node:crypto').createHash('sha1').update(text).digest('base64');
