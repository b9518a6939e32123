import { extractCandidates, type FeatureGroup } from '../../src/analysis/messages/model/features.js';
import { parseMessage } from '../../src/analysis/messages/parse-message.js';
import { augmentMessages } from './augment.js';
import type { LabelledMessage } from './datasets.js';

const EPOCH_COUNT = 14;
const LEARNING_RATE = 0.3;
const INITIAL_ACCUMULATOR = 0.3;
/** The fraction of features dropped at each step, so that no prediction depends on one word. */
const DROPOUT = 0.3;
const AUGMENTED_SAMPLE_WEIGHT = 0.15;
const MIN_MESSAGE_COUNT = 2;
const MIN_ABSOLUTE_WEIGHT = 0.35;
/** The rules are overfitted to the messages that they were written for, so those get a lower weight. */
const IN_SAMPLE_RULE_WEIGHT = 0.2;

type Parameter = { weight: number; squaredGradientSum: number; messages: Set<LabelledMessage> };
type Input = { parameter: Parameter; value: number };
type Example = { clauses: Input[][]; passive: boolean; sampleWeight: number };

/**
 * Fits a clause-level logistic regression to message-level labels by AdaGrad. A message's score is the log-sum-exp of
 * its clauses' scores. Deterministic.
 */
export function trainModel(messages: LabelledMessage[]) {
  const parameters = new Map<string, Parameter>();
  const random = createSeededRandom();
  const examples = [
    ...messages.flatMap((message) => createExamples(message, parameters, false)),
    ...augmentMessages(messages, random).flatMap((message) => createExamples(message, parameters, true)),
  ];
  for (const example of examples) {
    example.clauses = example.clauses.map((inputs) =>
      inputs.filter(({ parameter }) => parameter.messages.size >= MIN_MESSAGE_COUNT),
    );
  }
  for (let epoch = 0; epoch < EPOCH_COUNT; epoch++) {
    const shuffled = examples.map((example) => ({ example, key: random() })).sort((a, b) => a.key - b.key);
    for (const { example } of shuffled) applyGradientStep(example, random);
  }
  const retained = [...parameters].filter(([, { weight }]) => Math.abs(weight) >= MIN_ABSOLUTE_WEIGHT);
  return new Map(retained.map(([name, { weight }]) => [name, Math.round(weight * 10) / 10]));
}

/** Creates one example with the rule features and one without, so that text features work where the rules fail. */
function createExamples(message: LabelledMessage, parameters: Map<string, Parameter>, isAugmented: boolean): Example[] {
  const toInputs = ({ names, value }: FeatureGroup): Input[] =>
    names.map((name) => {
      const parameter = parameters.get(name) ?? {
        weight: 0,
        squaredGradientSum: INITIAL_ACCUMULATOR,
        messages: new Set(),
      };
      parameters.set(name, parameter);
      if (!isAugmented) parameter.messages.add(message);
      return { parameter, value };
    });
  const candidates = [...extractCandidates(parseMessage(message.text))];
  const textOnly = candidates.map(({ textFeatures }) => textFeatures.flatMap(toInputs));
  const withRules = candidates.map(({ ruleFeatures }, index) => [...textOnly[index], ...toInputs(ruleFeatures)]);
  const { passive, usedForRules } = message;
  const baseWeight = isAugmented ? AUGMENTED_SAMPLE_WEIGHT : 1;
  return [
    { clauses: textOnly, passive, sampleWeight: baseWeight },
    { clauses: withRules, passive, sampleWeight: baseWeight * (usedForRules ? IN_SAMPLE_RULE_WEIGHT : 1) },
  ];
}

function applyGradientStep({ clauses, passive, sampleWeight }: Example, random: () => number): void {
  const scale = 1 / (1 - DROPOUT);
  const activeInputs = clauses.map((inputs) => inputs.filter(() => random() >= DROPOUT));
  const odds = activeInputs.map((inputs) =>
    Math.exp(scale * inputs.reduce((sum, { parameter, value }) => sum + parameter.weight * value, 0)),
  );
  const total = odds.reduce((sum, clauseOdds) => sum + clauseOdds, 0);
  const error = sampleWeight * (Number(passive) - total / (1 + total));
  for (const [index, inputs] of activeInputs.entries()) {
    const clauseGradient = (scale * error * odds[index]) / total;
    for (const { parameter, value } of inputs) {
      const gradient = clauseGradient * value;
      parameter.squaredGradientSum += gradient * gradient;
      parameter.weight += (LEARNING_RATE * gradient) / Math.sqrt(parameter.squaredGradientSum);
    }
  }
}

/** The Park-Miller generator. */
function createSeededRandom(): () => number {
  const modulus = 2 ** 31 - 1;
  let state = 1;
  return () => {
    state = (state * 48271) % modulus;
    return state / modulus;
  };
}
