import type { AgentError } from '../../core/events.js';
import { asArray, asNumber, asRecord, asString, type JsonRecord } from '../../core/json.js';
import { type ClassifiedError, classifyAgentError } from '../agent-error.js';

const ERROR_KIND_BY_CODE = new Map<unknown, AgentError['kind']>([
  ['authentication_failed', 'auth'],
  ['oauth_org_not_allowed', 'auth'],
  ['account_on_hold', 'auth'],
  ['verification_required', 'auth'],
  ['cloud_credential_error', 'auth'],
  ['billing_error', 'quota'],
  ['rate_limit', 'quota'],
]);

/** `record` is an error `result`, or a synthetic assistant message. */
export function readError(record: JsonRecord, text: string | undefined, resetsAt?: number): ClassifiedError {
  const subtype = asString(record.subtype);
  const message = text || asArray(record.errors).map(asString).join('; ') || subtype?.replaceAll('_', ' ');
  const error = classifyAgentError(
    message,
    asNumber(record.api_error_status ?? record.apiErrorStatus ?? record.error_status ?? asRecord(record.error).status),
  );
  return {
    ...error,
    resetsAt,
    kind: subtype?.startsWith('error_max_') ? 'limit' : (ERROR_KIND_BY_CODE.get(record.error) ?? error.kind),
  };
}
