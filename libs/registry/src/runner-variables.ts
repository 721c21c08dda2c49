const RUNNER_VARIABLES =
  /^(?:(?:path|home|shell|shellopts|ps4|ifs|browser|gconv_path|https?_proxy|all_proxy)$|bash|python(?!unbuffered$|ioencoding$|utf8$)|node_(?!env$)|git_(?:ssh|config|exec|proxy|askpass|ssl)|(?:npm_config|uv|pip|docker|xdg|ld|dyld|openssl|ssl_cert)_|(?:requests|curl)_ca_bundle$)/i;

/** Whether the variable could make the runner fetch or run something other than the command that is shown. */
export function isRunnerVariable(name: string): boolean {
  return RUNNER_VARIABLES.test(name);
}
