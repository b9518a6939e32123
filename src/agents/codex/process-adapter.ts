import type { ProcessAdapter } from '../process-adapter.js';

export const processAdapter: ProcessAdapter = {
  programPattern: /(?:^|\/)\.?codex\b[^/]*$|@openai\/codex/i,
  sandboxPrograms: ['codex-linux-sandbox'],
  sessionIdVariable: 'CODEX_THREAD_ID',
  findOwnerEvidence({ environment: { CODEX_THREAD_ID: id }, listOlderAgents }) {
    if (!id) return [];
    const proof = `has CODEX_THREAD_ID=${id}, and no Codex that could have started it is running`;
    return [{ id, proof, isOwnerDead: () => listOlderAgents().length === 0 }];
  },
};
