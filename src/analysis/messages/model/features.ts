import type { Clause } from '../clause.js';
import type { Evidence } from '../english/evidence.js';
import { createEvidenceValidator } from '../english/evidence-validator.js';
import { flatMapFast } from '../flat-map.js';
import type { ParsedMessage } from '../parse-message.js';

/** Features of one kind, which all have the same value. */
export type FeatureGroup = { names: string[]; value: number };

/** The rules' result for a clause. Never `doubted` outside English, where the rules have too little coverage. */
export type RuleAssessment = 'stated' | 'open' | 'doubted';
const EXPLICIT_WAIT_EVIDENCE: Evidence[] = ['wait', 'status', 'follow-up'];

/** A clause that might make its message passive, with its features. */
export type Candidate = {
  clause: Clause;
  textFeatures: FeatureGroup[];
  ruleFeatures: FeatureGroup;
  assessment: RuleAssessment;
};

/** The number of clauses on each side that contribute features. */
const CONTEXT_WINDOW = 4;
/** Each meaning is paired with this many following meanings. */
const PAIRING_WINDOW = 3;

/** Yields the clauses of `message` that have a wait indicator. */
export function* extractCandidates(message: ParsedMessage): Generator<Candidate> {
  const { clauses, size } = message;
  const isEvidenceValid = createEvidenceValidator(message);
  for (const [index, clause] of clauses.entries()) {
    const validEvidence = clause.evidence.filter((evidence) => isEvidenceValid(evidence, index));
    if (!hasWaitIndicator(clause, validEvidence, size) || clauses[index + 1]?.contexts.includes('retracts')) continue;
    const before = clauses.slice(Math.max(0, index - CONTEXT_WINDOW), index);
    const after = clauses.slice(index + 1, index + 1 + CONTEXT_WINDOW);
    const position = `${size} ${['last', 'near last'][after.length] ?? (index === 0 ? 'first' : 'middle')}`;
    yield {
      clause,
      assessment: getRuleAssessment(clause, validEvidence),
      textFeatures: [
        createFeatureGroup(['@', `@${size}`, `@${position}`, `@list ${clause.listKind}`], 1),
        ...getWordFeatures(clause),
        ...getNeighbourFeatures(before, after),
        getThemeFeatures(clause, before, after, position),
      ],
      ruleFeatures: createFeatureGroup(
        [
          ...getRuleLabels(clause),
          ...flatMapFast(validEvidence, (evidence) => [`!${evidence}`, `!${size}`]),
          ...clause.evidence
            .filter((evidence) => !validEvidence.includes(evidence))
            .map((evidence) => `fell ${evidence}`),
          ...(clause.evidence.length === 0 ? [`none ${size}`] : []),
          ...addPrefix('<', flatMapFast(before, getRuleLabels)),
          ...addPrefix('>', flatMapFast(after, getRuleLabels)),
        ].map((name) => `=${name}`),
        1,
      ),
    };
  }
}

/** The model is unreliable without an indicator. Single indicators are common in a long message, so it requires two. */
function hasWaitIndicator(clause: Clause, validEvidence: Evidence[], size: ParsedMessage['size']): boolean {
  // In a long English message, the rules' false negatives are rarer than the model's false positives.
  if (size === 'long' && clause.isEnglish)
    return validEvidence.length > 0 || clause.evidence.some((evidence) => evidence !== 'sign');
  if (clause.evidence.length > 0) return true;
  if (/^#+ /.test(clause.sentence.text)) return false;
  const indicators = clause.themes.filter((theme) => ['open', 'ahead', 'job', 'self'].includes(theme));
  if (size !== 'long') return indicators.length > 0;
  return indicators.length > 1 && (indicators.includes('open') || indicators.includes('ahead'));
}

function getRuleAssessment({ isEnglish }: Clause, validEvidence: Evidence[]): RuleAssessment {
  if (validEvidence.some((evidence) => EXPLICIT_WAIT_EVIDENCE.includes(evidence))) return 'stated';
  return isEnglish && validEvidence.length === 0 ? 'doubted' : 'open';
}

function getRuleLabels({ evidence, contexts }: Clause): string[] {
  return [...evidence, ...contexts];
}

function getWordFeatures({ terms, meanings }: Clause): FeatureGroup[] {
  const words = terms.map(({ text }) => text);
  const stems = words.filter((word) => word.length > 4).map((word) => `${word.slice(0, 4)}-`);
  const classes = terms.map((term) => term.meanings.at(-1) ?? term.text);
  const meaningPairs = flatMapFast(meanings, (meaning, index) =>
    meanings
      .slice(index + 1, index + 1 + PAIRING_WINDOW)
      .map((other) => (meaning < other ? `${meaning}+${other}` : `${other}+${meaning}`)),
  );
  return [
    createFeatureGroup([...words, ...stems, ...getBigrams(words), ...getBigrams(classes)], 0.6, 20),
    createFeatureGroup(meanings, 1, 8),
    createFeatureGroup(meaningPairs, 0.6, 20),
  ];
}

function getNeighbourFeatures(before: Clause[], after: Clause[]): FeatureGroup[] {
  const [earlier, later] = [
    flatMapFast(before, (neighbour) => neighbour.meanings),
    flatMapFast(after, (neighbour) => neighbour.meanings),
  ];
  const phrases = flatMapFast([...before.slice(-1), ...after.slice(0, 1)], ({ terms, meanings }) => [
    ...terms.map(({ text }) => text),
    ...getBigrams(meanings),
  ]);
  return [
    createFeatureGroup(addPrefix('<', earlier), 0.5, 8),
    createFeatureGroup(addPrefix('>', later), 0.5, 8),
    createFeatureGroup(addPrefix('~', phrases), 0.3, 20),
  ];
}

function getThemeFeatures(clause: Clause, before: Clause[], after: Clause[], position: string): FeatureGroup {
  const themes = clause.themes;
  const contextLabels = [
    position,
    ...addPrefix(
      '<',
      flatMapFast(before.slice(-2), (neighbour) => neighbour.themes),
    ),
    ...addPrefix(
      '>',
      flatMapFast(after.slice(0, 2), (neighbour) => neighbour.themes),
    ),
  ];
  const crossedFeatures = flatMapFast(themes, (theme, index) =>
    addPrefix(`#${theme} `, [...themes.slice(index), ...contextLabels]),
  );
  return createFeatureGroup([`#${themes.join()}`, ...crossedFeatures], 0.6, 20);
}

/** Scales `value` down as the group grows past `typicalSize`, to normalize for length. */
function createFeatureGroup(names: string[], value: number, typicalSize = Infinity): FeatureGroup {
  const distinct = [...new Set(names)];
  return { names: distinct, value: value / Math.sqrt(1 + distinct.length / typicalSize) };
}

function getBigrams(tokens: string[]): string[] {
  return [...tokens, '$'].map((token, index) => `${tokens[index - 1] ?? '^'} ${token}`);
}

function addPrefix(prefix: string, names: string[]): string[] {
  return names.map((name) => prefix + name);
}
