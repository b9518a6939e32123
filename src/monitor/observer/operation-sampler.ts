import { getCommandFacts, isOpenEnded, isWatcher } from '../../analysis/session/operations.js';
import type { Operation } from '../../analysis/session/state.js';
import { getFinalTurnEnd } from '../../analysis/session/turns.js';
import type { OperationSample } from '../../core/process-sample.js';
import type { ProcessInfo } from '../../process/table.js';
import { BlockedWaitTracker } from './blocked-wait.js';
import { isOutsideEndlessPart } from './inside-wait.js';
import { NestedWaitTracker } from './nested-wait.js';
import { ProducerTracker } from './producers.js';
import { type ObserverContext, UNKNOWN } from './proofs/proof.js';
import type { RemainingWorkDetector } from './remaining-work.js';

/** Samples one task or call: the wait in its command's text, and otherwise a wait that only its processes show. */
export class OperationSampler {
  readonly #remainingWork: RemainingWorkDetector;
  readonly #nestedWait = new NestedWaitTracker();
  readonly #blockedWait: BlockedWaitTracker;
  #producerTracker: ProducerTracker | undefined;

  constructor(remainingWork: RemainingWorkDetector) {
    this.#remainingWork = remainingWork;
    this.#blockedWait = new BlockedWaitTracker(remainingWork);
  }

  get hasPendingConfirmation(): boolean {
    return this.#producerTracker?.hasPendingConfirmation === true || this.#nestedWait.hasPendingConfirmation;
  }

  sample(context: ObserverContext, operation: Operation, members: ProcessInfo[]): Omit<OperationSample, 'kept'> {
    const isJobFinished = getFinalTurnEnd(context.session)?.passive === false;
    const isIdle = context.detailCache.areIdle(members);
    const mayBeServer = isJobFinished && !isWatcher(operation) && !this.#remainingWork.isTaskProgressing(members);
    const idlePorts = mayBeServer ? context.detailCache.getIdlePorts(members) : [];
    if (isWatcher(operation)) this.#producerTracker ??= new ProducerTracker(operation);
    const inline = this.#producerTracker?.sampleProducer(context, members);
    const isOutside = inline ? inline.position.kind === 'outside' : isOutsideEndlessPart(operation, members);
    const mayHaveOtherWait = isOpenEnded(operation)
      ? isOutside
      : getCommandFacts(operation)?.lifetime.kind !== 'deadline';
    const observed = mayHaveOtherWait
      ? (this.#nestedWait.sample(context, operation, members) ?? this.#blockedWait.sample(context, operation, members))
      : undefined;
    const isWorking = isOpenEnded(operation) ? idlePorts.length === 0 && isOutside : !isIdle;
    return {
      pids: members.map(({ pid }) => pid),
      working: observed ? !observed.isInside : isWorking,
      idlePorts,
      isListening: isJobFinished && context.detailCache.getPorts(members).length > 0,
      producer: (observed ?? inline)?.producer ?? UNKNOWN,
      observedWait: observed?.wait,
    };
  }
}
