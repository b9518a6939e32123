import { isIgnoredRecord, isProjectionSufficient, RECORD_PROJECTION } from '../agents/index.js';
import type { PartialRecordParser } from '../input/framer.js';
import { createPartialJsonParser } from '../input/partial-json/parser.js';

let sharedParser: PartialRecordParser | undefined;

/** For a framer whose records go to the agents' readers. One instance serves the whole process. */
export function getSharedPartialParser(): PartialRecordParser {
  sharedParser ??= {
    ...createPartialJsonParser(RECORD_PROJECTION),
    isIgnorable: isIgnoredRecord,
    isSufficient: isProjectionSufficient,
  };
  return sharedParser;
}
