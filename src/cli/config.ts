// Combines the config file with the flags, and restricts what a file that the user did not name can do.
import { getFindingVerdict } from '../analysis/finding-kinds.js';
import { parseDisabledRules } from '../core/disabled-rules.js';
import { parseDuration } from '../core/duration.js';
import type { RuleId } from '../core/findings.js';
import { DEFAULT_DEADLINES } from '../core/limits.js';
import { UsageError } from '../core/usage-error.js';
import { toSingleLine } from '../output/masking/safe-text.js';
import type { ConfigSettings } from '../storage/config-schema.js';
import { loadConfig } from '../storage/find-config.js';

/** Each resume spends the user's money. */
const MAX_DISCOVERED_RESTARTS = 10;

/** The parsed flags. One that was not given must be `undefined`, so its option has no yargs `default`. */
type Flags = { disable?: string[] | undefined; config?: string | undefined } & {
  [Name in keyof ConfigSettings]?: unknown;
};

/** Returns the reason why a discovered file may not give one of `settings`, or `undefined` if it may give all. */
type Restriction = (settings: ConfigSettings, flags: Flags) => string | undefined;

/** A pattern can hang the supervisor by backtracking, which would disable the limits that flags set. */
const restrictKeep: Restriction = ({ keep }) => keep && 'keep';

export const allowAllSettings: Restriction = () => undefined;

export const restrictRunSettings: Restriction = (settings, flags) =>
  (settings.maxRestarts ?? 0) > MAX_DISCOVERED_RESTARTS
    ? `maxRestarts over ${MAX_DISCOVERED_RESTARTS}`
    : restrictKeep(settings, flags);

/** `watch` acts on the sessions of other projects, so one project's file must not cause signals or make them earlier. */
export const restrictWatchSettings: Restriction = (settings, flags) => {
  if (settings.kill) return 'kill';
  const defaults = DEFAULT_DEADLINES;
  const loweredName = (Object.keys(defaults) as (keyof typeof defaults)[]).find(
    (name) => (parseDuration(settings[name] ?? defaults[name]) ?? 0) < (parseDuration(defaults[name]) ?? 0),
  );
  if (flags.kill && loweredName) return `with --kill, a ${loweredName} below the default`;
  const limitName = (['grace', 'maxKills'] as const).find((name) => settings[name] !== undefined);
  return flags.kill && limitName ? `with --kill, ${limitName}` : restrictKeep(settings, flags);
};

/**
 * Returns the config file's settings that no flag overrides, and the rules that either disables. Commands that give
 * verdicts pass `restriction`.
 */
export async function resolveConfig(
  flags: Flags,
  restriction?: Restriction,
): Promise<ConfigSettings & { disable: RuleId[] }> {
  const disabledByFlag = parseDisabledRules(flags.disable?.flatMap((list) => list.split(',')));
  const { disabledRules, settings: fileSettings, discoveredPath } = await loadConfig(flags.config);
  const settings: ConfigSettings = Object.fromEntries(
    Object.entries(fileSettings).filter(([name]) => flags[name as keyof ConfigSettings] === undefined),
  );
  if (discoveredPath !== undefined && restriction) {
    const restrictedSetting = restriction(settings, flags);
    if (restrictedSetting)
      throw new UsageError(
        `${discoveredPath}: ${restrictedSetting} needs a trusted file; if you trust this one, name it with --config`,
      );
    warnAboutVerdictRules(
      discoveredPath,
      disabledRules.filter((rule) => !disabledByFlag.includes(rule)),
    );
  }
  return { ...settings, disable: [...disabledByFlag, ...disabledRules] };
}

/** An agent must not be able to hide its own failure by editing the file. */
function warnAboutVerdictRules(path: string, disabledRules: RuleId[]): void {
  const verdictRules = disabledRules.filter((rule) => {
    const verdict = getFindingVerdict({ rule, severity: 'error' });
    return verdict !== undefined && verdict !== 'leftovers';
  });
  if (verdictRules.length === 0) return;
  const message = `${path} disables ${verdictRules.join(', ')}, which can hide an unfinished run; name the file with --config to confirm this`;
  process.stderr.write(`stuckwatch: ${toSingleLine(message, 2000)}\n`);
}
