import { Failure } from "@toolyard/base";

/** Gives a request to an outside service a deadline. */
export async function inTime<T>(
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
