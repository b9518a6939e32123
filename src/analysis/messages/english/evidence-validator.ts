import type { ParsedMessage } from '../parse-message.js';
import type { ClauseContext, Evidence } from './evidence.js';

/** Returns a predicate: whether `evidence` in the clause at `index` remains valid given the surrounding clauses. */
export function createEvidenceValidator({
  clauses,
  size,
}: ParsedMessage): (evidence: Evidence, index: number) => boolean {
  const hasContext = (context: ClauseContext, from: number, to: number): boolean =>
    clauses.slice(Math.max(0, from), to + 1).some((clause) => clause.contexts.includes(context));
  const isTerse = size !== 'long';
  const lastIndex = clauses.length - 1;
  const hasOngoingWorkNear = (index: number): boolean =>
    clauses
      .slice(Math.max(0, index - 3), index + 2)
      .some(({ evidence }) => evidence.includes('running') || evidence.includes('hint'));

  return (evidence, index) => {
    if (evidence === 'wait') return true;
    if (clauses[index]?.listKind === 'describes') return false;
    if (evidence === 'status') return true;
    const hasRequestAfter = hasContext('asks', index, index + 2) || hasContext('asks', lastIndex - 1, lastIndex);
    const hasRequestNearby = hasRequestAfter || hasContext('asks', index - 4, index);
    if (evidence === 'follow-up') return !hasRequestNearby || hasOngoingWorkNear(index);
    if (hasRequestAfter || hasContext('hands-over', index - 2, index + 3)) return false;
    // `sign` evidence is common in long messages, so there it counts only near the end and near a commitment.
    if (evidence === 'sign' && !isTerse) return index >= lastIndex - 5 && hasContext('promises', index - 1, index + 3);
    if (hasContext('promises', index - 1, index + 3) || hasContext('leaves-a-step', index, index + (isTerse ? 3 : 1)))
      return true;
    if (hasRequestNearby || evidence === 'sign' || hasContext('offers', index, lastIndex)) return false;
    if (evidence === 'running') {
      return (
        isTerse ||
        index <= 1 ||
        index >= lastIndex - 1 ||
        hasContext('backgrounded', index, index) ||
        hasContext('promises', lastIndex - 1, lastIndex)
      );
    }
    return isTerse && (!hasContext('finished', 0, lastIndex) || hasContext('promises', index, lastIndex));
  };
}
