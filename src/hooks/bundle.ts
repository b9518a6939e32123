import type { handleHookEvent as answer } from './answer.js';

export { mayHaveHazards } from '../analysis/shell/may-have-hazards.js';

/** Loads the parser and the agent adapters on demand, because the prefilter rejects most events. */
export const handleHookEvent: typeof answer = async (...args) => (await import('./answer.js')).handleHookEvent(...args);
