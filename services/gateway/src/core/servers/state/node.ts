import type { NodeSettings } from "@toolyard/config";

/** A dev box, or another gateway, that is mounted on this hub. */
export interface Node extends Pick<NodeSettings, "description" | "timeout" | "pin_definitions"> {
  id: string;
  /** A key is never reused, so a new node with a removed node's id inherits nothing. */
  key: string;
  source: "settings" | "api";
  owner: { person: string; name: string };
  shared: boolean;
  /** A direct node's base URL. A reverse node has none. */
  url?: string;
  /** The token that the hub sends to a direct node. */
  token?: string;
  /** The digest of the token that a reverse node sends to the hub. */
  digest?: string;
  /** The value of `--tools` in the command that starts it. */
  commandTools?: string;
}
