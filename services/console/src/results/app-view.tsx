import { Stack } from "@mantine/core";
import { AppBridge, PostMessageTransport } from "@modelcontextprotocol/ext-apps/app-bridge";
import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { BASE } from "../api/client.ts";
import { type JsonObject, objectOf, stringOf } from "../api/json.ts";
import { requestOf } from "../api/mcp-session.ts";
import { Loaded } from "../components/page.tsx";
import { Muted } from "../components/text.tsx";

const MAX_HEIGHT_PX = 800;

interface AppViewProps {
  server: string;
  uri: string;
  /** The server's tools, as it lists them for a client with a UI. */
  tools: JsonObject[];
  args: JsonObject;
  result: JsonObject;
}

/** An MCP App's view, in the sandboxed frame. It can use its own server, and nothing else. */
export default function AppView(props: AppViewProps): ReactNode {
  const { server, uri } = props;
  const page = useQuery({
    queryKey: ["tools", server, uri],
    queryFn: () => readPage(server, uri),
    staleTime: Number.POSITIVE_INFINITY,
  });
  return (
    <Stack gap="xs">
      <Muted size="xs">
        This view is {server}'s own, and can call its tools as you. Type no secret into it.
      </Muted>
      <Loaded from={page}>{(source) => <Frame key={source} source={source} {...props} />}</Loaded>
    </Stack>
  );
}

function Frame({ source, ...props }: AppViewProps & { source: string }): ReactNode {
  const bridge = useRef<AppBridge>(null);
  const [height, setHeight] = useState<number>();
  useEffect(() => () => void bridge.current?.close(), []);

  async function fill({
    currentTarget: { contentWindow: frame },
  }: {
    currentTarget: HTMLIFrameElement;
  }): Promise<void> {
    if (bridge.current || !frame) return;
    bridge.current = createBridge(props);
    bridge.current.onsizechange = (size) =>
      size.height && setHeight(Math.min(size.height + 2, MAX_HEIGHT_PX));
    await bridge.current.connect(new PostMessageTransport(frame, frame));
    frame.postMessage(source, "*");
  }
  return (
    <iframe
      className="frame"
      style={{ height }}
      title="The app's view"
      sandbox="allow-scripts"
      src={`${BASE}/frame`}
      onLoad={fill}
    />
  );
}

function createBridge({ server, tools, args, result }: AppViewProps): AppBridge {
  const theme = document.documentElement.dataset.mantineColorScheme === "dark" ? "dark" : "light";
  const offered = { serverTools: {}, serverResources: {} };
  const bridge = new AppBridge(null, { name: "Toolyard", version: "1" }, offered, {
    hostContext: { theme, displayMode: "inline", platform: "web" },
  });
  const relay = async (method: string, params: unknown) =>
    plain(await requestOf(server, method, JSON.stringify(params ?? {})));
  bridge.oninitialized = async () => {
    await bridge.sendToolInput({ arguments: plain(args) });
    await bridge.sendToolResult(plain(result));
  };
  bridge.onreadresource = (params) => relay("resources/read", params);
  bridge.onlistresources = (params) => relay("resources/list", params);
  bridge.oncalltool = (params) => {
    const { visibility = ["app"] } = objectOf(
      objectOf(tools.find(({ name }) => name === params.name)?._meta).ui,
    );
    if ([visibility].flat().includes("app")) return relay("tools/call", params);
    throw new Error(`The tool ${params.name} is not for views.`);
  };
  return bridge;
}

async function readPage(server: string, uri: string): Promise<string> {
  const { contents } = await requestOf(server, "resources/read", JSON.stringify({ uri }));
  const { text, blob } = objectOf([contents].flat()[0]);
  return (
    stringOf(text) ||
    new TextDecoder().decode(Uint8Array.from(atob(stringOf(blob)), (byte) => byte.charCodeAt(0)))
  );
}

/** A frame can be sent only ordinary numbers. The bridge checks the shape of what it is given. */
function plain(value: JsonObject): ReturnType<typeof JSON.parse> {
  return JSON.parse(JSON.stringify(value));
}
