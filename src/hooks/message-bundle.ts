/** Loads the classifier on first call, so that its regular expressions compile under the caller's V8 flags. */
export const isPassiveMessage = async (message: string): Promise<boolean> =>
  (await import('../analysis/messages/classify-message.js')).classifyMessage(message).passive;
