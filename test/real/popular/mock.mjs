import { listenOnLoopback } from "../../support/loopback.mjs";

/** The stand-in for the sites and APIs that the servers call. Each answer has the word "pears". */
const ANSWERS = [
  ["/v2/libs/search", { results: [{ id: "/fruit/pears", title: "pears", description: "A library." }] }],
  ["/v2/scrape", { success: true, data: { markdown: "pears" } }],
  ["/v1/users/me", { object: "user", name: "pears" }],
  ["/chart", { success: true, resultObj: "pears.png" }],
];

export function startMock() {
  return listenOnLoopback(
    (request, response) => {
      const [, json] = ANSWERS.find(([path]) => request.url.startsWith(path)) ?? [];
      response.writeHead(200, { "content-type": json ? "application/json" : "text/plain" });
      response.end(json ? JSON.stringify(json) : "pears");
    },
    { path: "" },
  );
}
