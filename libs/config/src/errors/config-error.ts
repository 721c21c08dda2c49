/** A failure that the user can fix. The message says what is wrong, where, and what to write instead. */
export class ConfigError extends Error {
  override name = "ConfigError";
}
