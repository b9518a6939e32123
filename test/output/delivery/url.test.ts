import { expect, test } from 'vitest';
import { UsageError } from '../../../src/core/usage-error.js';
import { parseDeliveryUrl } from '../../../src/output/delivery/url.js';

test.each(['https://example.com/a', 'http://localhost:80/', 'http://127.0.0.1:1/', 'http://127.1/', 'http://[::1]:9/'])(
  'accepts %s',
  (text) => expect(parseDeliveryUrl(text)).toEqual(new URL(text)),
);

test.each([
  'http://example.com/s3cret',
  'http://localhost.example.com/s3cret',
  'http://127.0.0.1.example.com/s3cret',
  'http://localhost:s3cret@example.com/',
  'ftp://localhost/s3cret',
  'file:///s3cret',
  'example.com/s3cret',
  '',
])('refuses "%s" without quoting its secret', (text) => {
  expect(() => parseDeliveryUrl(text)).toThrow(UsageError);
  expect(() => parseDeliveryUrl(text)).not.toThrow(/s3cret/);
});
