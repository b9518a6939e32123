import { stripControlCharacters, truncateText } from '../../masking/safe-text.js';

/** Trusted HTML built by `html`. All other interpolated values are escaped. */
export class Markup {
  constructor(readonly source: string) {}
}

export type Content = Markup | string | number | false | null | undefined | Content[];

export function html(parts: TemplateStringsArray, ...values: Content[]): Markup {
  return new Markup(parts.reduce((source, part, index) => source + renderContent(values[index - 1]) + part));
}

/** Renders `text`, converting backtick spans to `<code>`. */
export function renderSentence(text: string): Content {
  return text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 === 1 ? html`<code>${part}</code>` : part));
}

const MAX_TEXT_LENGTH = 5000;

function renderContent(value: Content): string {
  if (value instanceof Markup) return value.source;
  if (Array.isArray(value)) return value.map(renderContent).join('');
  if (typeof value !== 'string') return typeof value === 'number' ? String(value) : '';
  // `::` and `##` are escaped because a CI runner interprets them if the page is printed to its log.
  return stripControlCharacters(truncateText(value, MAX_TEXT_LENGTH)).replace(
    /[&<>"']|:(?=:)|#(?=#)/g,
    (character) => `&#${character.charCodeAt(0)};`,
  );
}
