import { Failure } from "@toolyard/base";

/** A client has given up on a request because its own time ran out, and not because its user stopped it. */
export class ClientTimeout extends Failure {
  constructor() {
    super("cancelled", "The client timed out.");
  }
}
