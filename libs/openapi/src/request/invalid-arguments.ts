/** A call's arguments cannot be made into a request. Nothing has been sent. */
export class InvalidArguments extends Error {}
