import { parseMessage } from '../../src/analysis/messages/parse-message.js';
import type { LabelledMessage } from './datasets.js';

/**
 * Embeds short messages among neutral paragraphs. Real messages are often long and few labelled ones are; these
 * examples teach the model that ordinary prose neither is a wait nor cancels one.
 */
export function augmentMessages(messages: LabelledMessage[], random: () => number): LabelledMessage[] {
  const paragraphs = messages
    .filter(({ passive }) => !passive)
    .flatMap(({ text }) => (text.includes('\n\n') ? text.split('\n\n') : []))
    .filter(isNeutral);
  const pickParagraph = (): string => paragraphs[Math.floor(random() * paragraphs.length)];
  const negatives = paragraphs.flatMap((first) =>
    [0, 1, 2, 3].map(() => ({ text: [pickParagraph(), pickParagraph(), first].join('\n\n'), passive: false })),
  );
  const copies = messages
    .filter(({ text }) => text.length > 30 && parseMessage(text).size !== 'long')
    .map((message) => {
      const parts = [pickParagraph(), pickParagraph(), pickParagraph()];
      // A wait mostly ends its message.
      parts.splice(random() < 0.6 ? parts.length : Math.floor(random() * parts.length), 0, message.text);
      return { ...message, text: parts.join('\n\n') };
    });
  return [...negatives, ...copies];
}

function isNeutral(text: string): boolean {
  if (text.length < 90 || text.includes('```')) return false;
  return parseMessage(text).clauses.every(
    ({ evidence, meanings }) =>
      evidence.every((label) => label === 'sign') && !meanings.some((label) => ['PLEASE', 'QUESTION'].includes(label)),
  );
}
