import { Agent, createServer, request as send } from "node:http";

// The least that a gateway can do for a remote server: parse each message, swap its id and pass it on.
const { hostname, port, pathname: path } = new URL(process.argv[2]);
const headers = { "content-type": "application/json" };
const options = { hostname, port, path, method: "POST", headers, agent: new Agent({ keepAlive: true }) };
let nextId = 1;

function read(stream, use) {
  let body = "";
  stream.setEncoding("utf8").on("data", (text) => {
    body += text;
  });
  stream.on("end", () => use(body));
}

function forward(message, response) {
  const { id } = message;
  if (id !== undefined) message.id = nextId++;
  send(options, (reply) =>
    read(reply, (body) => {
      if (id === undefined) return response.writeHead(202).end();
      response.setHeader("content-type", "application/json");
      response.end(JSON.stringify({ ...JSON.parse(body), id }));
    }),
  ).end(JSON.stringify(message));
}

createServer((request, response) => read(request, (body) => forward(JSON.parse(body), response))).listen(
  0,
  "127.0.0.1",
);
