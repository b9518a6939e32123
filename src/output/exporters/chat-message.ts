// Webhook bodies for Slack and Discord, in which transcript text has no mentions, links or markup.
import { sanitizeForTerminal, toSingleLine, truncateText } from '../masking/safe-text.js';
import { joinNonEmpty } from '../report/phrases.js';
import type { ExportedEvent } from './flat-event.js';

export type WebhookEvent = Extract<ExportedEvent, { event: 'finding' | 'action' }>;

/** Discord accepts 2,000 characters, including the code fence. */
const MAX_DISCORD_LENGTH = 1900;
/** Slack accepts 3,000 characters in a section. */
const MAX_SLACK_LENGTH = 2900;

/**
 * Returns the body that the chat service at `url` accepts, or `undefined` for any other receiver. The path identifies
 * the service, so a relay on another host works too.
 */
export function createChatMessage({ hostname, pathname }: URL, event: WebhookEvent, host: string): object | undefined {
  if (hostname === 'hooks.slack.com' || /^\/services\/T\w+\/B\w+\/[^/]+\/?$/.test(pathname))
    return createSlackMessage(describeEvent(event, host));
  if (/^\/api(?:\/v\d+)?\/webhooks\/\d+\/[^/]+\/?$/.test(pathname))
    return createDiscordMessage(describeEvent(event, host));
  return undefined;
}

function createSlackMessage(description: string): object {
  // Slack reads every mention and link from `<…>`, and decodes only these three entities.
  const escaped = description.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  const text = truncateText(escaped, MAX_SLACK_LENGTH);
  return {
    text,
    blocks: [{ type: 'section', text: { type: 'plain_text', text, emoji: false } }],
    mrkdwn: false,
    unfurl_links: false,
    unfurl_media: false,
  };
}

function createDiscordMessage(description: string): object {
  // Nothing is markup in a code block, and only adjacent backticks can close it.
  const code = truncateText(description.replace(/`(?=`)/g, '`\u200b'), MAX_DISCORD_LENGTH);
  return { content: `\`\`\`\n${code}\n\`\`\``, allowed_mentions: { parse: [] } };
}

function describeEvent(source: WebhookEvent, host: string): string {
  const formatField = (label: string, text: string | null | undefined): string =>
    text ? `${label}: ${toSingleLine(text, 400)}` : '';
  const finding = source.event === 'finding' ? source.finding : undefined;
  const heading =
    source.event === 'finding'
      ? formatField(
          `${source.finding.resolved ? 'resolved' : source.finding.severity} ${source.finding.rule}`,
          source.finding.message,
        )
      : formatField(source.action.type, source.action.message);
  const lines = [
    `stuckwatch on ${host}: ${heading}`,
    formatField('session', source.sessionId),
    formatField('file', source.file),
    formatField('command', finding?.command),
    formatField('fix', finding?.fix),
  ];
  // Some clients notify on these words even without mention syntax.
  return sanitizeForTerminal(joinNonEmpty(lines, '\n')).replace(/@(?=everyone|here|channel)/gi, '@\u200b');
}
