const MAX_DIMENSIONS = 8192;

/** An embedding in a byte for each dimension, which is exact enough for a ranking. */
export interface Vector {
  values: Int8Array;
  length: number;
}

export function vectorOf(embedding: ArrayLike<number>): Vector {
  if (embedding.length > MAX_DIMENSIONS)
    throw new Error(`an embedding is over the limit of ${MAX_DIMENSIONS} dimensions`);
  const given = Array.from(embedding);
  const scale = 127 / Math.max(...given.map(Math.abs));
  const values = Int8Array.from(given, (value) => Math.round(value * scale));
  return { values, length: Math.sqrt(dot(values, values)) };
}

/** The cosine, moved to lie above zero. It is zero for vectors that cannot be compared. */
export function similarityOf(one: Vector, other: Vector | undefined): number {
  if (other?.values.length !== one.values.length) return 0;
  return 2 + dot(one.values, other.values) / (one.length * other.length) || 0;
}

export function encodeVector({ values }: Vector): string {
  return Buffer.from(values.buffer).toString("base64");
}

export function decodeVector(text: string): Vector {
  return vectorOf(new Int8Array(Buffer.from(text, "base64")));
}

function dot(one: Int8Array, other: Int8Array): number {
  let sum = 0;
  for (let at = 0; at < one.length; at++) sum += (one[at] ?? 0) * (other[at] ?? 0);
  return sum;
}
