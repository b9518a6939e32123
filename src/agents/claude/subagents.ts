import type { SubagentLayout } from '../agent.js';

/** The subagents of `ID.jsonl` write below `ID/subagents/`, and those of a workflow in `workflows/wf_ID/` below that. */
export const subagents: SubagentLayout = {
  getDirectory: (sessionFile) => sessionFile.replace(/(?:\.jsonl)?(?:\.gz)?$/, '/subagents'),
  pathPattern: /[\\/]subagents[\\/](?:workflows[\\/][^\\/]*[\\/])?agent-[^\\/]*$/,
  isSubagentRecord: ({ type, isSidechain }) =>
    type === 'user' && typeof isSidechain === 'boolean' ? isSidechain : undefined,
};
