/** Seeded, so that every run times and tests the same logs. */
export function createRandom(seed: number) {
  let state = seed >>> 0;
  const next = () => {
    state = (state + 0x6d2b79f5) >>> 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
  const int = (exclusiveMax: number) => Math.floor(next() * exclusiveMax);
  const pick = <T>(items: ArrayLike<T>) => items[int(items.length)] as T;
  const pickCharacters = (alphabet: string, length: number) => Array.from({ length }, () => pick(alphabet)).join('');
  return {
    int,
    pick,
    chance: (probability: number) => next() < probability,
    /** Log-normal, as the sizes of real records are: most are small and a few are very large. */
    size: (median: number, spread = 1) =>
      Math.ceil(median * Math.exp(spread * Math.sqrt(-2 * Math.log(1 - next())) * Math.cos(2 * Math.PI * next()))),
    token: (length: number) => pickCharacters('ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz123456789', length),
    uuid: () => [8, 4, 4, 4, 12].map((length) => pickCharacters('0123456789abcdef', length)).join('-'),
    shuffle: <T>(items: T[]) =>
      items
        .map((item) => ({ item, order: next() }))
        .sort((a, b) => a.order - b.order)
        .map(({ item }) => item),
  };
}

export type Random = ReturnType<typeof createRandom>;
