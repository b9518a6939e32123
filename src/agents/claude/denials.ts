import type { TranscriptEvent } from '../../core/events.js';
import { HOOK_DENIAL_MESSAGE } from '../../core/hook-denial.js';
import { asArray, asRecord, asString, type JsonRecord } from '../../core/json.js';
import type { ReaderState } from './reader-state.js';

/** The values of a session file's `toolDenialKind` that a permission check produces. */
const DENIAL_KIND = /^(?:user-rejected|permission-rule|automode)/;
/** The CLI's own messages, for versions that mark a denial in no other way. A command's output starts otherwise. */
const DENIAL_MESSAGE =
  /^(?:This (?:Bash )?command [^\n]{0,80}requires? approval|Claude requested permissions? to |Permission to use |[^\n]{1,500} was blocked\. For security|Answer questions\?|Exit plan mode\?)/;
/** The tools for waiting are disabled in some versions whatever the user allows. */
const DISABLED_TOOL = /^<tool_use_error>Error: No such tool available: (?!Monitor|Schedule|Cron)\w+\. \w+ is disabled/;
/** The result of a call that was interrupted, which is marked as rejected too. */
const INTERRUPTION_MESSAGE = "The user doesn't want to";
const MAX_TRACKED_CALL_COUNT = 1000;

/** True if `text`, the error result of the call `callId` in `record`, is a denial that only a person can lift. */
export function isDeniedResult(record: JsonRecord, callId: string, text: string, state: ReaderState): boolean {
  const isExempt = text.includes(HOOK_DENIAL_MESSAGE) || text.startsWith(INTERRUPTION_MESSAGE);
  const isDenied =
    DENIAL_KIND.test(asString(record.toolDenialKind) ?? '') || DENIAL_MESSAGE.test(text) || DISABLED_TOOL.test(text);
  if (isExempt || isDenied) markDenialRead(callId, state);
  return isDenied && !isExempt;
}

/** Reads a `permission_denied` record or an entry of `permission_denials`, unless that call was read before. */
export function readDenial(denial: JsonRecord, state: ReaderState): TranscriptEvent[] {
  const callId = asString(denial.tool_use_id) ?? '';
  if (state.deniedCallIds.has(callId)) return [];
  markDenialRead(callId, state);
  return [{ type: 'call-denied', callId, tool: asString(denial.tool_name) ?? 'a tool' }];
}

export const readResultDenials = (result: JsonRecord, state: ReaderState): TranscriptEvent[] =>
  asArray(result.permission_denials).flatMap((denial) => readDenial(asRecord(denial), state));

function markDenialRead(callId: string, { deniedCallIds }: ReaderState): void {
  if (deniedCallIds.size >= MAX_TRACKED_CALL_COUNT) deniedCallIds.clear();
  deniedCallIds.add(callId);
}
