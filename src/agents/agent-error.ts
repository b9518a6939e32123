import type { AgentError } from '../core/events.js';

/** An error with what is known of when to retry. */
export interface ClassifiedError extends AgentError {
  /** The same request may succeed later, as after HTTP 5xx or a dropped connection. */
  isTransient?: boolean;
  /** When the exhausted quota resets, in epoch ms. */
  resetsAt?: number;
}

const ERROR_KIND_PATTERNS: [AgentError['kind'], RegExp][] = [
  [
    'quota',
    /\b(?:402|429)\b|quota|(?:rate|usage|session|weekly).limit|hit your limit|credit|billing|resource.exhausted/i,
  ],
  ['auth', /\b40[13]\b|unauthori[sz]ed|authenticat|api.key|\blog ?in\b|token (?:has )?expired/i],
  ['limit', /context.(?:window|length)|too long|max(?:imum)?.(?:session )?turns/i],
];

const HTTP_STATUS = /(?:^|[\s"(])([45]\d\d)\b/;
const TRANSIENT_CAUSE =
  /overload|high demand|at capacity|temporar|unavailable|server.error|bad gateway|timed? ?out|disconnect|connection|(?:unable to|cannot) connect|socket|network|fetch failed|error sending request|\bE(?:CONN\w+|PIPE|TIMEDOUT|AI_AGAIN)\b/i;

/** Classifies an error by `message`, and by the HTTP `status` if the agent reports it separately. */
export function classifyAgentError(message = 'The agent reported an error.', status?: number): ClassifiedError {
  const evidence = `${status ?? ''} ${message.slice(0, 1000)}`;
  const kind = ERROR_KIND_PATTERNS.find(([, pattern]) => pattern.test(evidence))?.[0] ?? 'api';
  const code = status ?? Number(HTTP_STATUS.exec(evidence)?.[1] ?? 0);
  const isTransient = code >= 400 ? code >= 500 || code === 408 : TRANSIENT_CAUSE.test(evidence);
  return kind === 'api' && isTransient ? { kind, message, isTransient } : { kind, message };
}
