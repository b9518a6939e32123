import type { Clause } from './clause.js';
import { parseMessage } from './parse-message.js';

/** A sentence that says that something was left running. */
export interface LeftRunningStatement {
  text: string;
  /** It speaks of a server or another service. */
  mentionsService: boolean;
  /** It says that the work is in the background or detached. */
  mentionsBackground: boolean;
}

const STATES_RUNNING = [
  /\b(?:left|leaving|leave|kept|keeping)\b.{0,80}\b(?:running|up|alive|listening|serving)\b/i,
  /\b(?:still|remains?|stays?|keeps?|continues?(?: to)?) (?:running|run|up|alive|listening|serving)\b/i,
  /(?:\bis|\bare|['’]s) (?:now )?(?:up and )?(?:running|up|live|listening|serving|available)(?: now)? (?:at|on|as|with pid|in the background|for you)\b/i,
  /\b(?:started|launched|running)\b.{0,80}\b(?:nohup|detached|for you|as you asked|as requested)\b/i,
  /\b(?:continues?|runs|running|carries on|goes on|proceeds|in progress|under ?way|(?:will|should) (?:finish|complete|run))\b.{0,40}\b(?:background|detached|on its own|by itself)\b/i,
];
const RETRACTS =
  /\b(?:stopped|killed|terminated|shut (?:it )?down|no longer|nothing|none)\b|(?:\bnot|n['’]t|\bno)\b(?: \S+){0,3} (?:leave|left|running|up)\b/i;

function isLeftRunningClause({ isEnglish, meanings, sentence }: Clause): boolean {
  if (isEnglish) return STATES_RUNNING.some((pattern) => pattern.test(sentence.text)) && !RETRACTS.test(sentence.text);
  return meanings.includes('RUNNING') && !meanings.includes('STOPPED');
}

/** The result may only spare a process, so the match is permissive. */
export function findLeftRunningStatements(message: string): LeftRunningStatement[] {
  return parseMessage(message)
    .clauses.filter(isLeftRunningClause)
    .map(({ sentence, meanings }) => ({
      text: sentence.text,
      mentionsService: meanings.includes('SERVICE') || /server|localhost|https?:|\bport\b/i.test(sentence.text),
      mentionsBackground: /\b(?:background|detached|nohup|on its own|by itself)\b/i.test(sentence.text),
    }));
}
