/** Equivalent to `Array.prototype.flatMap`, which is several times slower in V8. */
export function flatMapFast<From, To>(items: From[], mapItem: (item: From, index: number) => To[]): To[] {
  const results: To[] = [];
  items.forEach((item, index) => {
    for (const result of mapItem(item, index)) results.push(result);
  });
  return results;
}
