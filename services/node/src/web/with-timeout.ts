import { Failure } from "@toolyard/base";

/** Runs a request to an outside service with a timeout. */
export async function withTimeout<T>(
  service: string,
  seconds: number,
  signal: AbortSignal,
  request: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const timeout = AbortSignal.timeout(seconds * 1000);
  try {
    return await request(AbortSignal.any([signal, timeout]));
  } catch (error) {
    signal.throwIfAborted();
    throw timeout.aborted ? new Failure("timeout", `${service} did not answer within ${seconds} s.`) : error;
  }
}
