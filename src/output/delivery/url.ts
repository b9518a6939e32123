import { UsageError } from '../../core/usage-error.js';

// The URL parser normalises other spellings of an address (127.1, 0x7f000001) to these forms.
const LOOPBACK = /^(localhost|127\.\d+\.\d+\.\d+|\[::1\])$/;

/** Accepts HTTPS, or HTTP to loopback. Error messages omit the path, which often contains a secret. */
export function parseDeliveryUrl(text: string): URL {
  if (!URL.canParse(text)) throw new UsageError('the URL to post to is not valid; write it like https://host/path');
  const url = new URL(text);
  if (url.protocol === 'https:' || (url.protocol === 'http:' && LOOPBACK.test(url.hostname))) return url;
  throw new UsageError(`the URL to post to must use https, or http to localhost, and not ${url.protocol}//${url.host}`);
}
