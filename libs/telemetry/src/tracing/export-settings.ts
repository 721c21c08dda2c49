type Env = Record<string, string | undefined>;

const PROTOCOLS = ["http/protobuf", "http/json"] as const;
const DEFAULT_TIMEOUT_MS = 10_000;

export interface ExportSettings {
  url: URL;
  protocol: (typeof PROTOCOLS)[number];
  /** Lists of `name=value`, of which the later wins. They hold the collector's credentials. */
  headerLists: string[];
  isGzipped: boolean;
  timeoutMs: number;
}

/** Where and how the standard variables say to send traces, if they do. No error quotes a URL or a header. */
export function readExportSettings(env: Env): ExportSettings | undefined {
  const read = (name: string): string | undefined => env[name]?.trim() || undefined;
  /** The variable for traces comes before the one for all signals. */
  function setting(suffix: string): [name: string, value: string | undefined] {
    const ofTraces = `OTEL_EXPORTER_OTLP_TRACES_${suffix}`;
    const name = read(ofTraces) ? ofTraces : `OTEL_EXPORTER_OTLP_${suffix}`;
    return [name, read(name)];
  }
  function choice<Value extends string>(suffix: string, values: readonly Value[], advice = ""): Value {
    const [name, given = values[0]] = setting(suffix);
    const chosen = values.find((value) => value === given?.toLowerCase());
    if (chosen) return chosen;
    throw new Error(`${name} must be ${values.join(" or ")}, not "${given}".${advice}`);
  }

  const [endpointName, endpoint] = setting("ENDPOINT");
  const exporters = (read("OTEL_TRACES_EXPORTER") ?? "otlp").toLowerCase().split(/\s*,\s*/);
  if (!endpoint || exporters.includes("none") || read("OTEL_SDK_DISABLED")?.toLowerCase() === "true")
    return undefined;
  if (!exporters.includes("otlp")) throw new Error("OTEL_TRACES_EXPORTER must be otlp or none.");

  const [timeoutName, timeout = DEFAULT_TIMEOUT_MS] = setting("TIMEOUT");
  if (!/^[1-9]\d{0,8}$/.test(String(timeout)))
    throw new Error(`${timeoutName} must be a number of milliseconds above 0.`);
  return {
    url: urlOf(endpointName, endpoint),
    protocol: choice("PROTOCOL", PROTOCOLS, " Use the collector's HTTP port, which is usually 4318."),
    headerLists: ["OTEL_EXPORTER_OTLP_HEADERS", "OTEL_EXPORTER_OTLP_TRACES_HEADERS"].flatMap(
      (name) => read(name) ?? [],
    ),
    isGzipped: choice("COMPRESSION", ["none", "gzip"]) === "gzip",
    timeoutMs: Number(timeout),
  };
}

function urlOf(name: string, endpoint: string): URL {
  const url = URL.parse(endpoint);
  if (!url || !["http:", "https:"].includes(url.protocol))
    throw new Error(`${name} must be a URL such as http://collector:4318.`);
  if (url.username || url.password)
    throw new Error(`${name} must have no user or password. Put credentials in OTEL_EXPORTER_OTLP_HEADERS.`);
  if (!name.includes("_TRACES_")) url.pathname = url.pathname.replace(/\/?$/, "/v1/traces");
  return url;
}
