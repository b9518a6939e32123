import { readFileSync } from 'node:fs';
import type { core } from 'zod/mini';
import { RULE_IDS, type RuleId } from '../core/findings.js';
import { UsageError } from '../core/usage-error.js';
import { type ConfigSettings, configSchema } from './config-schema.js';

export interface ConfigFile {
  disabledRules: RuleId[];
  settings: ConfigSettings;
}

export function readConfigFile(path: string): ConfigFile {
  try {
    const parsed = configSchema.safeParse(JSON.parse(decodeText(readFileSync(path))));
    if (!parsed.success) throw new Error(parsed.error.issues.map(describeIssue).join('; '));
    const { $schema, rules = {}, ...settings } = parsed.data;
    return { disabledRules: RULE_IDS.filter((id) => rules[id] === 'off'), settings };
  } catch (error) {
    // JSON.parse quotes its input, and `path` may be a symlink to a secret.
    const message = (error as Error).message.replace(/^.* is not valid JSON$/s, 'not valid JSON');
    throw new UsageError(`${path}: ${message}`);
  }
}

/** Windows PowerShell writes UTF-16 with a byte-order mark. */
const decodeText = (bytes: Buffer): string => new TextDecoder(bytes[0] === 0xff ? 'utf-16le' : 'utf-8').decode(bytes);

function describeIssue(issue: core.$ZodIssue): string {
  if (issue.code !== 'unrecognized_keys') return `${issue.path.join('.')} ${issue.message}`.trim();
  const keys = issue.keys.map((key) => JSON.stringify(key)).join(', ');
  if (issue.path.length > 0) return `${issue.path.join('.')} ${issue.message} (${keys})`;
  const settingNames = Object.keys(configSchema.shape).filter((name) => name !== '$schema');
  return `unknown setting ${keys}; a webhook, an output path or a command can only be given on the command line, and the settings are ${settingNames.join(', ')}`;
}
