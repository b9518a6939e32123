import type { TranscriptEvent } from '../../core/events.js';
import { classifyMessage, WAIT_CONFIDENCE } from '../messages/classify-message.js';
import { extractProse } from './final-message.js';
import {
  pushBounded,
  type Session,
  type TranscriptPosition,
  type Turn,
  type TurnEnd,
  type WaitClassification,
} from './state.js';
import { convertOpenCallsToTasks, wasTerminated } from './tasks.js';

// Far longer than any real final message.
const MAX_MESSAGE_LENGTH = 100_000;

export const getLastTurn = (session: Session): Turn | undefined => session.turns[session.turns.length - 1];

export function startTurn(session: Session, position: TranscriptPosition): Turn {
  const turn: Turn = {
    at: position.at,
    line: position.line,
    text: undefined,
    textLine: undefined,
    hasMutatingCall: false,
    usageBefore: session.usage.total,
    tasksEndedAfterText: [],
    end: undefined,
  };
  const previous = getLastTurn(session);
  // Only the last message is ever reported in full.
  if (previous?.end && previous.end.liveTasks.length === 0) previous.text = undefined;
  pushBounded(session.turns, turn);
  session.resumePending = false;
  return turn;
}

/** Returns the turn in progress. Activity with no new prompt reopens the last turn, as after a Stop hook. */
export function continueTurn(session: Session, position: TranscriptPosition): Turn {
  const turn = getLastTurn(session);
  if (!turn || (turn.end && session.resumePending)) return startTurn(session, position);
  turn.end = undefined;
  if (turn.tasksEndedAfterText.length > 0) turn.tasksEndedAfterText = [];
  return turn;
}

export function setTurnText(turn: Turn, text: string, line: number | undefined, append = false): void {
  if (!append || turn.text === undefined) turn.textLine = line;
  const fullText = append ? (turn.text ?? '') + text : text;
  const halfLength = MAX_MESSAGE_LENGTH / 2;
  turn.text =
    fullText.length > MAX_MESSAGE_LENGTH
      ? `${fullText.slice(0, halfLength)}\n${fullText.slice(-halfLength)}`
      : fullText;
}

export function endTurn(
  session: Session,
  event: Extract<TranscriptEvent, { type: 'turn-ended' }>,
  position: TranscriptPosition,
): void {
  const turn = getLastTurn(session) ?? startTurn(session, position);
  if (event.text) setTurnText(turn, event.text, position.line);
  if (event.willResume) session.resumePending = true;
  // Some CLIs record one end twice, the second time after its tasks were killed.
  if (turn.end && !event.error) return;
  const interrupted = event.interrupted === true || turn.end?.interrupted === true;
  convertOpenCallsToTasks(session, !event.error && !interrupted);
  // Claude Code defers the result while subagents run, until it times out and stops them.
  const liveTasks = [...session.liveTasks, ...turn.tasksEndedAfterText.filter(wasTerminated)];
  const { at, line } = position;
  turn.end = { at, line, error: event.error, interrupted, liveTasks, closed: false, classification: undefined };
  if (!interrupted) session.polling = undefined;
}

/** Whether `turn` ended on a passive wait. Classified on first use, as most turns never need it. */
export function classifyTurnEnd(turn: Turn): WaitClassification | undefined {
  const { end, text } = turn;
  if (!end || end.error || end.interrupted) return undefined;
  if (!end.classification) {
    const { passive, confidence, sentence } = classifyMessage(extractProse(text ?? ''));
    // With no task alive, the wording is the only evidence of a wait.
    const isSupported = end.liveTasks.length > 0 || confidence >= WAIT_CONFIDENCE.confident;
    end.classification = { passive: passive && isSupported, confidence, sentence: sentence ?? '' };
  }
  return end.classification;
}

export type FinalTurnEnd = WaitClassification & { turn: Turn; end: TurnEnd };

/** The end of the last turn, or `undefined` if it is open, failed or was interrupted. */
export function getFinalTurnEnd(session: Session): FinalTurnEnd | undefined {
  const turn = getLastTurn(session);
  const classification = turn && classifyTurnEnd(turn);
  return turn?.end && classification && { turn, end: turn.end, ...classification };
}
