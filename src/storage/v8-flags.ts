const NODE_VERSION = Number.parseInt(process.versions.node, 10);
/** V8 prints an error to stderr for a flag that has been removed. */
const MAX_TESTED_NODE_VERSION = 26;

/**
 * Transcript parsing allocates mostly short-lived objects, so a larger heap would only hold more garbage.
 *
 * Affects the whole process, so only CLI commands may call it. Call the returned restore function before loading or
 * saving a code cache: V8 rejects code compiled with other flags.
 */
export function limitHeapGrowth(): () => void {
  setV8Flags('--semi-space-growth-factor=1 --heap-growing-percent=10');
  return () => setV8Flags('--semi-space-growth-factor=2 --heap-growing-percent=0');
}

function setV8Flags(flags: string): void {
  if (NODE_VERSION <= MAX_TESTED_NODE_VERSION) process.getBuiltinModule('node:v8').setFlagsFromString(flags);
}
