import { join } from "node:path";
import type { StdioServer, StdioTarget } from "@toolyard/config";
import type { ServerKind } from "../../server-kind/server-kind.ts";
import { StderrLog } from "./stderr-log.ts";
import { StdioTransport } from "./stdio-transport.ts";

export const stdio: ServerKind<StdioServer, StdioTarget> = {
  startsProcess: true,
  hasRequestStreams: false,
  checkCanStart: (target, { sandbox }) => sandbox.checkCanStart(target),
  warningsAbout: (server, { sandbox }) => sandbox.warningsAbout(server),
  createTransportFactory: ({ name }, { supervisor, dataDir, sandbox, variables, logCalls, log }) => ({
    open(target, events, connection) {
      const isLogged = (): boolean => logCalls || connection.use === "discovery";
      const stderr = new StderrLog(name, join(dataDir, "logs"), target.secrets, log, isLogged);
      const launch = sandbox.launchOf(name, target, variables.userDir);
      return new StdioTransport(name, launch, supervisor, stderr, events);
    },
  }),
};
