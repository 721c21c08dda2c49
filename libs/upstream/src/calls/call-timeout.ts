import { Failure } from "@toolyard/base";

/** A call's deadline has passed. Only the layer where the call was waiting knows whether it had been sent. */
export class CallTimeout extends Failure {
  readonly ifUnsent: Failure;

  /** `setting` names what sets the limit. */
  constructor(server: string, seconds: number, setting: string) {
    const start = `The call to server "${server}" timed out after ${seconds} s`;
    super("timeout", `${start}, and was stopped. It may have had an effect. ${setting} sets the limit.`);
    this.ifUnsent = new Failure(
      "timeout",
      `${start} of waiting for that server. It was never sent, so it is safe to try again. ${setting} sets the limit.`,
    );
  }
}

/** Use this only on an error from before the call was sent. */
export function asUnsent(error: unknown): unknown {
  return error instanceof CallTimeout ? error.ifUnsent : error;
}
