import { startCluster } from "./cluster.mjs";
import { startEmbedded } from "./embedded.mjs";

/** For each mode, the function that starts the built product in a home folder. */
export const START = { embedded: startEmbedded, redis: startCluster };
