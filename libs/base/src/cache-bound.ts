/** The options of an `LRUCache` of up to `count` entries. With its `max`, it would allocate them all when it is made. */
export function upToEntries(count: number): { maxSize: number; sizeCalculation: () => number } {
  return { maxSize: count, sizeCalculation: () => 1 };
}
