import type { Call } from '../syntax/steps.js';
import { CallPatternTable } from './call-pattern.js';
import type { EndlessProgram } from './endless-pattern.js';
import { FOLLOWERS } from './followers.js';
import { getProgramFamily } from './options.js';
import { SERVER_FILE, SERVERS } from './servers.js';

export const ENDLESS_PROGRAMS = new CallPatternTable([...FOLLOWERS, ...SERVERS]);

export const isServerPath = (name: string): boolean =>
  name.includes('/') && name.length < 200 && SERVER_FILE.test(name);

/** The table entry for `call` if it never exits by itself. */
export function findEndlessProgram(call: Call): EndlessProgram | undefined {
  if (!isServerPath(call.name?.value ?? '') || ENDLESS_PROGRAMS.hasProgram(getProgramFamily(call.program)))
    return ENDLESS_PROGRAMS.find(call);
  const hasFiniteArgument = call.args.some(({ value }) =>
    /^(--?(help|version|h|v|check|daemon|d|test)|stop|status|migrate|init)$/.test(value),
  );
  return hasFiniteArgument ? undefined : { role: 'server', isHeuristic: true, mayUseStdio: true };
}

const PROGRAM_RUNNERS = new CallPatternTable([
  {
    programs: 'node nodejs tsx ts-node bun deno python ruby php',
    operand: /(^|\/)(app|main|index|api|run|start|worker|bot|daemon|proxy|www)(\.\w+)?$|serv|mock/i,
  },
  { programs: 'cargo go dotnet sbt lein gradle gradlew swift make just', operand: /^(run|start)$/ },
  { programs: 'java', with: '-jar' },
  { programs: 'mvn mvnw', operand: /^exec:java$/ },
]);

/** True if `call` resembles a server. Reliable only for a call that runs in the background. */
export const isPossibleServer = (call: Call): boolean =>
  PROGRAM_RUNNERS.find(call) !== undefined ||
  /serv|daemon|worker/i.test(call.program) ||
  call.environment.has('PORT') ||
  call.args.some(({ value }) => /^(--?(port|listen|bind|addr)(=|$)|serve$|server$)/.test(value));
