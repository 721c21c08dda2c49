/** A package or a remote cannot become a definition. The message is a clause that says why. */
export class UnusableError extends Error {}
