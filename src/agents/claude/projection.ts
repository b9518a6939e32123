// All members that the reader uses in the most common records. The omitted members are most of the bytes: thinking,
// images, duplicates of files and output, progress and snapshots. A test checks this against the reader.
import { type Projection, SOURCE } from '../../core/json.js';

const USAGE: Projection = {
  build: (v, i) => ({
    input_tokens: v[i++],
    output_tokens: v[i++],
    cache_creation_input_tokens: v[i++],
    cache_read_input_tokens: v[i++],
  }),
};

const INPUT: Projection = {
  build: (v, i) => ({
    command: v[i++],
    description: v[i++],
    file_path: v[i++],
    run_in_background: v[i++],
    persistent: v[i++],
    task_id: v[i++],
    bash_id: v[i++],
    shell_id: v[i++],
    agentId: v[i++],
    id: v[i++],
    timeout: v[i++],
    timeout_ms: v[i++],
    timeoutMs: v[i++],
    timeout_seconds: v[i++],
    timeoutSeconds: v[i++],
    duration_ms: v[i++],
    durationMs: v[i++],
    [SOURCE]: v[i++],
  }),
};

const BLOCK: Projection = {
  build: (v, i) => ({
    type: v[i++],
    text: v[i++],
    id: v[i++],
    name: v[i++],
    input: v[i++],
    tool_use_id: v[i++],
    is_error: v[i++],
    content: v[i++],
  }),
  nested: { input: INPUT },
  lazyKeys: ['content'],
};

const MESSAGE: Projection = {
  build: (v, i) => ({ id: v[i++], model: v[i++], stop_reason: v[i++], usage: v[i++], content: v[i++] }),
  nested: { usage: USAGE, content: BLOCK },
};

const RESULT_DETAIL: Projection = {
  build: (v, i) => ({
    backgroundTaskId: v[i++],
    backgroundOutputPath: v[i++],
    backgroundEndsWithFinalResponse: v[i++],
    taskId: v[i++],
    persistent: v[i++],
    timeoutMs: v[i++],
    status: v[i++],
    agentId: v[i++],
    description: v[i++],
    summary: v[i++],
    resumedAgentId: v[i++],
    agent_id: v[i++],
    teammate_id: v[i++],
    name: v[i++],
    stopped: v[i++],
    scheduledFor: v[i++],
    clampedDelaySeconds: v[i++],
    id: v[i++],
    humanSchedule: v[i++],
    recurring: v[i++],
    nextFireAt: v[i++],
    shellId: v[i++],
    shell_id: v[i++],
    task_id: v[i++],
    message: v[i++],
    stdout: v[i++],
    content: v[i++],
    task: v[i++],
  }),
  nested: { task: { build: (v, i) => ({ task_id: v[i++], status: v[i++] }) } },
  lazyKeys: ['stdout', 'content'],
};

const ATTACHMENT: Projection = {
  build: (v, i) => ({
    type: v[i++],
    prompt: v[i++],
    status: v[i++],
    taskId: v[i++],
    taskType: v[i++],
    hookName: v[i++],
  }),
};

export const RECORD_PROJECTION: Projection = {
  build: (v, i) => ({
    type: v[i++],
    uuid: v[i++],
    parentUuid: v[i++],
    sessionId: v[i++],
    session_id: v[i++],
    timestamp: v[i++],
    written_at: v[i++],
    version: v[i++],
    entrypoint: v[i++],
    cwd: v[i++],
    isSidechain: v[i++],
    agentId: v[i++],
    parent_tool_use_id: v[i++],
    turnOrigin: v[i++],
    shouldQuery: v[i++],
    toolEndsTurn: v[i++],
    toolDenialKind: v[i++],
    isMeta: v[i++],
    isCompactSummary: v[i++],
    isSynthetic: v[i++],
    isApiErrorMessage: v[i++],
    error: v[i++],
    errors: v[i++],
    subtype: v[i++],
    apiErrorStatus: v[i++],
    api_error_status: v[i++],
    message: v[i++],
    toolUseResult: v[i++],
    tool_use_result: v[i++],
    data: v[i++],
    attachment: v[i++],
  }),
  nested: {
    message: MESSAGE,
    toolUseResult: RESULT_DETAIL,
    tool_use_result: RESULT_DETAIL,
    data: { build: (v, i) => ({ hookName: v[i] }) },
    attachment: ATTACHMENT,
  },
};
