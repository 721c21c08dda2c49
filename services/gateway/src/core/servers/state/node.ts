import type { NodeSettings } from "@toolyard/config";

/** A dev box, or a whole gateway, that is mounted. */
export interface Node extends Pick<NodeSettings, "description" | "timeout" | "pin_definitions"> {
  id: string;
  /** Never another node's, so that one which takes up a removed node's id inherits nothing. */
  key: string;
  source: "settings" | "api";
  owner: { person: string; name: string };
  shared: boolean;
  /** What a direct node's routes are under. A reverse node has none. */
  url?: string;
  /** What a direct node is dialled with. */
  token?: string;
  /** Of the token that a reverse node dials with. */
  digest?: string;
}
