/**
 * Template tag for a non-capturing regex group. Removes line breaks and the indentation after them; other spaces are
 * significant.
 */
export function regexGroup(template: TemplateStringsArray, ...fragments: string[]): string {
  return `(?:${String.raw(template, ...fragments).replace(/\n */g, '')})`;
}

/**
 * Template tag for a regex in `regexGroup` syntax, compiled on first use. It has no flags, because `i` and `u` multiply
 * the compile time: match it against normalized text instead. V8 also unrolls a group quantifier of three or less, such
 * as `{0,3}`: write `*` or `{0,4}`.
 */
export function lazyRegex(template: TemplateStringsArray, ...fragments: string[]): Matcher {
  return new LazyPattern(template, fragments);
}

class LazyPattern implements Matcher {
  #compiled: RegExp | undefined;

  constructor(
    private readonly template: TemplateStringsArray,
    private readonly fragments: string[],
  ) {}

  exec(text: string): RegExpExecArray | null {
    return (this.#compiled ?? this.#compile()).exec(text);
  }

  test(text: string): boolean {
    return (this.#compiled ?? this.#compile()).test(text);
  }

  #compile(): RegExp {
    this.#compiled = new RegExp(regexGroup(this.template, ...this.fragments));
    return this.#compiled;
  }
}

export type Matcher = {
  exec: (text: string) => RegExpExecArray | null;
  test: (text: string) => boolean;
};

/** Runs `matcher` only on text that matches the cheap `prefilter`, so that most messages never compile it. */
export function withPrefilter(prefilter: Matcher, matcher: Matcher): Matcher {
  return {
    exec: (text) => (prefilter.test(text) ? matcher.exec(text) : null),
    test: (text) => prefilter.test(text) && matcher.test(text),
  };
}

/**
 * Returns the result of the first of `matchers` that matches. Several small patterns compile far faster than their
 * union.
 */
export function matchAny(...matchers: Matcher[]): Matcher {
  return {
    exec: (text) => matchers.find((matcher) => matcher.test(text))?.exec(text) ?? null,
    test: (text) => matchers.some((matcher) => matcher.test(text)),
  };
}
