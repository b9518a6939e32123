import { stripVTControlCharacters } from 'node:util';
import { findCommandSecrets, type TextRange } from './command-secrets.js';
import { findSecretlintRanges } from './secretlint.js';

export const MASK = '[REDACTED]';

/** Replaces each credential, and keeps what names it: `API_TOKEN=[REDACTED]`. Idempotent, and linear in time. */
export function maskSecrets(text: string): string {
  if (!text.includes('\x1b')) return maskPlainText(text);
  // A colour code can sit inside a secret or hide its start, and is dropped later anyway.
  const plain = stripVTControlCharacters(text);
  const masked = maskPlainText(plain);
  return masked === plain ? text : masked;
}

function maskPlainText(text: string): string {
  const masked = maskKnownPatterns(text.includes(' ') ? maskRanges(text, findCommandSecrets(text)) : text);
  return KEY_LIKE.test(masked) ? maskRanges(masked, findSecretlintRanges(masked)) : masked;
}

/** Applies only `SECRET_PATTERNS`. For paths and ids, most of which are `KEY_LIKE` and would load secretlint. */
export function maskKnownPatterns(text: string): string {
  if (!COMBINED_PREFILTER.test(text)) return text;
  let masked = text;
  for (const [prefilter, shapes] of SHAPES_BY_HINT) {
    if (prefilter.test(masked)) for (const { pattern } of shapes) masked = masked.replace(pattern, `$1${MASK}`);
  }
  return masked;
}

function maskRanges(text: string, ranges: TextRange[]): string {
  let masked = '';
  let offset = 0;
  for (const [start, end] of ranges.toSorted((a, b) => a[0] - b[0])) {
    if (start >= offset) masked += text.slice(offset, start) + MASK;
    offset = Math.max(offset, end);
  }
  return masked + text.slice(offset);
}

const re = String.raw;

/** Every key that secretlint detects matches this, so secretlint is not loaded for other text. */
const KEY_LIKE = /[a-z0-9]{16}/i;

const SECRET_WORD = re`token|secret|pass(?:word|wd|phrase)|api[_-]?key|credentials?|[_-](?:pass|pwd|pw|pat|auth)(?![a-z])|(?:access|account|app|auth|client|deploy|encryption|license|master|private|secret|service|signing|subscription)[_-]?key`;
/** Names such as `TOKEN_FILE` and `--password-stdin` refer to a secret without containing one. */
const METADATA_SUFFIX = re`[_-](?:file|path|dir|url|uri|endpoint|name|id|arn|type|mode|method|env|stdin|count|limit|length|budget|usage|ttl|timeout|expiry|helper|store)\b`;
const SECRET_NAME = re`(?:${SECRET_WORD})(?:[_-][a-z0-9]{1,16}){0,2}\b(?<!${METADATA_SUFFIX})`;

/** Compiling a pattern takes milliseconds, so a mere word such as "tokens" must not pass its prefilter. */
const ASSIGNED_SECRET_WORD = re`(?:${SECRET_WORD})[\w-]{0,34}\\?["']?\]? ?[=:]`;

/** Values that are not secrets: variables, placeholders, paths, booleans, small numbers and calls. */
const NON_SECRET_VALUE = re`(?<!=')\\?\$[A-Za-z_]|\\?\$[{(]|\$\d\b|[\x60\s<{]|%s|\*\*\*|~/|\.\.?/|/[a-z]{2,12}/|(?:true|false|null|none|undefined|\d{1,3})(?![^\s"',;&|)}\\])|process\.env|os\.environ|[a-z_.]{1,40}\(`;
const QUOTE = re`\\?["']`;
const UNQUOTED_VALUE = re`[^\s"'\x60;&|<>()\\]+(?:\\[ !#$&;][^\s"'\x60;&|<>()\\]*){0,20}(?<![,}])`;
/** The rest of a shell word or string. The opening quote, if any, has been consumed. */
const ANY_VALUE = re`(?:(?<=\\")[^"\\\n]+|(?<=")(?:[^"\\\n]|\\.){1,4096}|(?<=')[^'\n]+|${UNQUOTED_VALUE})`;
const VALUE = `(?!${NON_SECRET_VALUE})${ANY_VALUE}`;
/** A password can start with any character, so only an expansion, a placeholder or a switch is none. */
const NO_PASSWORD = re`(?<!')\\?\$[A-Za-z_]|\\?\$[{(]|\$\d\b|\x60|\{\{|%s|\*\*\*|<[\w -]{0,30}(?:pass|secret|redacted)[\w -]{0,30}>|(?:true|false|null|none|undefined)\b|process\.env|os\.environ|(?<!["'])[a-z_.]{1,40}\(`;
/** Distinguishes a credential from an ordinary word. */
const CREDENTIAL_LOOKAHEAD = re`(?=[^\s"']{0,40}[\d_+=@!])(?=[^\s"']{6})`;
/** Further arguments of the same command. */
const ARGUMENTS = re`\b(?:[^\n;|&]|(?<=\\)\n){0,300}?\s`;

const PREFIXED_KEYS = [
  re`sk-(?:ant|proj|svcacct|admin|or)-[\w-]{8,}|sk-(?=[\w-]{0,40}[A-Za-z0-9]{16})[\w-]{20,}`,
  re`(?:gh[pousr]|npm|hf|gsk|r8|whsec|dop_v1|sbp)_[A-Za-z0-9]{16}\w*|github_pat_\w{16,}`,
  re`gl(?:pat|dt|rt|ptt|cbt)-[\w-]{16,}(?:\.[\w-]+){0,2}|[sr]k_(?:live|test)_\w{10,}`,
  re`(?:AKIA|ASIA)[A-Z0-9]{12,}|AIza[\w-]{20,}|(?:ya29\.|GOCSPX-|hvs\.|dckr_pat_|pypi-Ag)[\w-]{16,}`,
  re`(?:xai|pplx)-[A-Za-z0-9]{20,}|xox[a-z]-[\w-]{10,}`,
].join('|');

/** `prefix` is kept and `secret` is masked. `prefilter` must match any text that the pattern matches. */
const createSecretPattern = (
  prefilter: string,
  prefix: string,
  secret: string,
  flags = 'gi',
): { prefilter: string; pattern: RegExp } => ({
  prefilter,
  pattern: new RegExp(`(${prefix})(?:${secret})`, flags),
});

// secretlint detects complete keys of known providers. These patterns cover secrets identified only by context, other
// providers, and truncated keys.
const SECRET_PATTERNS = [
  createSecretPattern(
    'PRIVATE KEY',
    re`-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----`,
    re`(?!\[|["'\x60])[^]+?(?=-----END |["'\x60]|$)`,
  ),
  createSecretPattern(PREFIXED_KEYS, re`(?<![A-Za-z0-9])|\\n|%3D|%20`, PREFIXED_KEYS, 'g'),
  createSecretPattern('eyJ', re`(?<![\w-])|\\n|%3D|%20`, re`eyJ[\w-]{8,}\.[\w-]{4,}(?:\.[\w-]*)?`, 'g'),
  createSecretPattern(
    '://',
    re`://[^\s:/@"']{0,200}:`,
    re`(?!\$[a-z_{(]|\d+/|/)(?:[^\s/"']{1,500}|[^\s"'@]{1,100})(?=@)`,
  ),
  createSecretPattern('://', '://', re`[\w-]{20,500}(?=@|:x-oauth-basic@)`),
  createSecretPattern(
    'discord|telegram',
    re`discord(?:app)?\.com/api/webhooks/\d+/|api\.telegram\.org/bot`,
    re`[\w:-]{16,}`,
  ),
  createSecretPattern(
    '[?&](?:key|sig|x-|auth|jwt)',
    re`[?&](?:key|sig|signature|x-(?:amz|goog)-signature|auth|jwt)=`,
    VALUE,
  ),
  createSecretPattern(
    'authorization',
    re`authorization(?:${QUOTE})?[:=] {0,4}(?:${QUOTE})?(?:(?:bearer|basic|token|bot|key|apikey|negotiate) {1,4}|${CREDENTIAL_LOOKAHEAD})`,
    `(?!${NON_SECRET_VALUE})${UNQUOTED_VALUE}`,
  ),
  createSecretPattern('bearer', re`\bbearer `, re`${CREDENTIAL_LOOKAHEAD}[\w.~+/=-]{8,}`),
  createSecretPattern(
    'cookie|curl',
    re`(?:cookie(?:${QUOTE})?: {0,4}|--cookie[ =]|\bcurl${ARGUMENTS}-b )(?:${QUOTE})?[\w.-]{1,80}=`,
    re`(?!\$[a-z_{(])[^\s"'\\;]+(?:; ?[\w.-]{1,80}=[^\s"'\\;]*){0,100}`,
  ),
  createSecretPattern(
    ASSIGNED_SECRET_WORD,
    re`${SECRET_NAME}(?:${QUOTE})?\]?(?:=(?![=>])| (?:=|:=|=>) |:-)(?:${QUOTE})?`,
    VALUE,
  ),
  createSecretPattern(
    ASSIGNED_SECRET_WORD,
    re`pass(?:word|wd|phrase)(?:=(?![=>])(?:${QUOTE})?|(?:${QUOTE})?\]?(?:: {0,4}| = )${QUOTE})`,
    re`(?!${NO_PASSWORD}|(?<!["'])\\?["']|[\s,;)}])${ANY_VALUE}`,
  ),
  // `PASS=3` and `PASS=$((PASS + 1))` count tests, and `PWD=/work` is a directory.
  createSecretPattern(
    'pass=|pwd?=',
    re`(?:(?:(?<![a-z0-9])(?:db|pg|ssh|my|mysql|user|admin|root|smtp|ftp|sudo|key|store)?(?:pass|pw)|; ?pwd(?!=/))=(?![=>]))(?:${QUOTE})?`,
    re`(?:(?<=["'])(?=[/<])(?!${NO_PASSWORD})|(?!${NON_SECRET_VALUE}))${ANY_VALUE}`,
  ),
  createSecretPattern(
    '_key=',
    re`[A-Z0-9](?<!CACHE|SORT|PRIMARY|PUBLIC)_KEY=(?:${QUOTE})?`,
    re`(?=[^\s"']{8})${VALUE}`,
    'g',
  ),
  createSecretPattern(ASSIGNED_SECRET_WORD, re`${SECRET_NAME}(?:${QUOTE})?: {0,4}${QUOTE}`, VALUE),
  // With no quotes, `token: …` may be prose, unless it fills a line, is a header, or the value is no word.
  createSecretPattern(
    ASSIGNED_SECRET_WORD,
    re`(?:(?:^[ \t-]{0,40}|-H ["']|--header ["'])[\w.-]{0,60}?${SECRET_NAME}: {0,4}(?=[^\s"']{1,500}(?:["']|\r?$))|${SECRET_NAME}(?:${QUOTE})?: {0,4}${CREDENTIAL_LOOKAHEAD})`,
    VALUE,
    'gim',
  ),
  createSecretPattern(
    `-(?:${SECRET_WORD}|pass|auth)`,
    re`(?<![\w-])--?(?!no-)(?:[a-z]{1,16}-){0,3}(?:${SECRET_NAME}|pass|auth) {1,4}(?!-)(?:${QUOTE})?`,
    VALUE,
  ),
  createSecretPattern(
    'config(?:ure)? set ',
    re`\b(?:config|configure) set \S{0,100}?${SECRET_NAME} (?!-)(?:${QUOTE})?`,
    VALUE,
  ),
  createSecretPattern('password ', re`\bpassword (?:'(?=\w)|${CREDENTIAL_LOOKAHEAD})`, VALUE),
  // A sentence or Markdown, as in an agent's summary.
  createSecretPattern(
    re`(?:token|secret|password|key)\**(?::| is)`,
    re`\b(?:token|secret|password|(?:api|access) key)\**(?::\**| is) [\x60"']?${CREDENTIAL_LOOKAHEAD}`,
    `(?!${NON_SECRET_VALUE})${UNQUOTED_VALUE}(?<!\\.)`,
  ),
  createSecretPattern('login', re`\blogin${ARGUMENTS}-p (?:${QUOTE})?`, VALUE, 'g'),
  createSecretPattern(
    'identified ',
    re`\bidentified (?:with \w{1,40} )?by (?:password )?${QUOTE}`,
    re`(?!\$[A-Z_{(])[^"'\\\n]{1,500}`,
  ),
  // Data source names without a scheme: Go's MySQL driver and Oracle's JDBC driver.
  createSecretPattern(
    re`@(?:tcp|unix)`,
    re`(?<![\w.-])[\w.-]{1,64}:`,
    re`(?!\$[a-z_{(]|%s@)[^\s"']{1,200}(?=@(?:tcp[46]?|unix)\()`,
  ),
  createSecretPattern('jdbc:oracle', re`jdbc:oracle:\w{1,8}:\w{1,64}/`, re`(?!\$[a-z_{(])[^\s"'@]{1,200}(?=@)`),
];

const SHAPES_BY_HINT = Array.from(
  Map.groupBy(SECRET_PATTERNS, ({ prefilter }) => prefilter),
  ([prefilter, shapes]) => [new RegExp(prefilter, 'i'), shapes] as const,
);

const COMBINED_PREFILTER = new RegExp(
  [...new Set(SECRET_PATTERNS.map(({ prefilter }) => prefilter)), KEY_LIKE.source].join('|'),
  'i',
);
