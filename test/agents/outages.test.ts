import { expect, test } from 'vitest';
import { classifyAgentError } from '../../src/agents/agent-error.js';
import { parseQuotaReset } from '../../src/agents/quota-reset.js';

const NOW = Date.parse('2027-01-09T16:00:00Z');

test.for([
  ["You've hit your limit · resets 7pm (Europe/Berlin)", Date.parse('2027-01-09T18:00:59Z')],
  ["You've hit your limit · resets 3:30pm (UTC)", Date.parse('2027-01-10T15:30:59Z')],
  ["You've hit your weekly limit · resets Jan 12 at 12am (America/New_York)", Date.parse('2027-01-12T05:00:59Z')],
  ['Claude AI usage limit reached|1799517600', 1_799_517_600_000],
  ['Try again at Jan 11th, 2027 3:45 PM.', new Date(2027, 0, 11, 15, 45, 59).getTime()],
  ['Try again in 2 hours 3 minutes.', NOW + 7_380_000],
  ['Your quota will reset after 1h2m3s.', NOW + 3_723_000],
  ['Please retry in 34.5s.', NOW + 34_500],
  ['resets 3pm (Nowhere/City)', undefined],
  ['Try again in a moment.', undefined],
  ['Credit balance is too low', undefined],
])('the reset time of "%s"', ([message, expected]) => {
  expect(parseQuotaReset(message, NOW)).toBe(expected);
});

test.for([
  ['API Error: Repeated 529 Overloaded errors.', undefined, true],
  ['Something failed', 503, true],
  ['stream disconnected before completion', undefined, true],
  ['API Error: Unable to connect to API (ECONNRESET)', undefined, true],
  ['unexpected status 400 Bad Request: invalid timeout', undefined, false],
  ['The model does not exist', 404, false],
  ['Connection rejected', 401, false],
  ['The agent reported an error.', undefined, false],
])('"%s" with status %s is transient: %s', ([message, status, expected]) => {
  expect(classifyAgentError(message, status).isTransient === true).toBe(expected);
});
