import { isPid, type ProcessAdapter } from '../process-adapter.js';

export const processAdapter: ProcessAdapter = {
  programPattern: /(?:^|\/)\.?opencode\b[^/]*$|\/opencode-ai\//i,
  isFoundBySessionFile: true,
  findOwnerEvidence({ environment: { OPENCODE, OPENCODE_PID: id }, hasExited }) {
    if (!OPENCODE || !isPid(id)) return [];
    return [
      { id, proof: `has OPENCODE_PID=${id}, and that process has ended`, isOwnerDead: () => hasExited(Number(id)) },
    ];
  },
};
