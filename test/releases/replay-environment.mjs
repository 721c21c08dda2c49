// A preload that gives a gateway the time and the server addresses with which its store was written.
import { Socket } from "node:net";

const { STAND_IN_PORT, CLOCK_AHEAD_MS = "0" } = process.env;

// A grant is bound to its server's address, so every server is at `http://localhost`, which this maps to a free port.
Socket.prototype.connect = new Proxy(Socket.prototype.connect, {
  apply(connect, socket, args) {
    const [options] = args.flat();
    if (options.host === "localhost") Object.assign(options, { host: "127.0.0.1", port: STAND_IN_PORT });
    return connect.apply(socket, args);
  },
});

const realNow = Date.now;
Date.now = () => realNow() + Number(CLOCK_AHEAD_MS);
globalThis.Date = new Proxy(Date, {
  construct: (original, args, target) =>
    Reflect.construct(original, args.length > 0 ? args : [Date.now()], target),
});
