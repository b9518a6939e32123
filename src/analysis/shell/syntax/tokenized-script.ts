import { splitWords } from './split-commands.js';

export const ASSIGNMENT = /^(\w+)(?:\[.*\])?\+?=/s;
const MAX_VALUE_LENGTH = 1000;
const MAX_EXPANSIONS = 20;

/** Lazily computed dependencies between the simple commands of a script. */
export class TokenizedScript {
  #variables: Map<string, string> | 'unknown' | undefined;
  #mayWriteScript: boolean | undefined;

  constructor(
    readonly text: string,
    private readonly commands: string[],
  ) {}

  /** If true, a program that the script runs may be a file that it wrote. */
  mayWriteScript(): boolean {
    this.#mayWriteScript ??= /(?<![2&])>(?!&)/.test(this.text) && this.commands.some(writesText);
    return this.#mayWriteScript;
  }

  /** Substitutes variables. Returns `args` itself if there are none, or `undefined` if a full parse is required. */
  expandArguments(args: string[]): string[] | undefined {
    if (!args.some((arg) => arg.includes('$'))) return args;
    this.#variables ??= collectVariables(this.commands);
    const variables = this.#variables;
    if (variables === 'unknown') return undefined;
    if (variables.size === 0) return args;
    if (args.some((arg) => arg.split('$', MAX_EXPANSIONS).length === MAX_EXPANSIONS)) return undefined;
    return args.flatMap((arg) => expandWord(arg, variables));
  }
}

const writesText = (command: string): boolean =>
  command.includes('>') && splitWords(command).some((word) => /(?:^|\/)(?:cat|echo)$|\$/.test(word));

/** Returns `unknown` if a variable has several values, or one longer than `MAX_VALUE_LENGTH`. */
function collectVariables(commands: string[]): Map<string, string> | 'unknown' {
  const variables = new Map<string, string>();
  for (const word of commands.filter((command) => command.includes('=')).flatMap(splitWords)) {
    const [assignment, name] = ASSIGNMENT.exec(word) ?? [];
    if (!assignment || !name) continue;
    if (word.length > MAX_VALUE_LENGTH) return 'unknown';
    const value = expandWord(word.slice(assignment.length), variables).join(' ');
    if (value.length > MAX_VALUE_LENGTH || (variables.has(name) && variables.get(name) !== value)) return 'unknown';
    variables.set(name, value);
  }
  return variables;
}

function expandWord(word: string, variables: Map<string, string>): string[] {
  const value = word.replace(
    /\$\{(\w+)\}|\$(\w+)/g,
    (text, braced, unbraced) => variables.get(braced ?? unbraced) ?? text,
  );
  return value !== word && /^\$\{?\w+\}?$/.test(word) ? value.trim().split(/\s+/) : [value];
}
