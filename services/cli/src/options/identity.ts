import { version } from "../../../../package.json";

export const IDENTITY = { name: "toolyard", version };
