import { expect, test } from 'vitest';
import { asNumber, asTime } from '../../src/core/json.js';

test('asTime accepts a zone offset and rejects an invalid date', () => {
  expect(asTime('2026-03-01T10:00:00+02:00')).toBe(Date.UTC(2026, 2, 1, 8));
  expect(asTime('2026-13-01T10:00:00.000Z')).toBeUndefined();
});

test('asNumber and asTime accept numeric strings', () => {
  expect(['600000', '0.25', 7, '', '7s', null].map(asNumber)).toEqual([
    600_000,
    0.25,
    7,
    undefined,
    undefined,
    undefined,
  ]);
  expect(asTime('1800000000000')).toBe(1.8e12);
});
