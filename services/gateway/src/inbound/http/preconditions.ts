import type { RouteConfig } from "@hono/zod-openapi";
import { Failure } from "@toolyard/base";
import type { HonoRequest } from "hono";
import type { Precondition } from "../../core/versions.ts";

/** The headers of a conditional change, for the OpenAPI document. */
export const preconditionHeaders: RouteConfig["parameters"] = Object.entries({
  "If-Match": "An ETag. If that is no longer the current one, nothing changes, and the answer is 412.",
  "If-None-Match": "With *, nothing that exists is changed, and the answer is 412.",
}).map(([name, description]) => ({ name, description, in: "header", schema: { type: "string" } }));

export function etagHeader(version: string | undefined): Record<string, string> {
  return version === undefined ? {} : { etag: `"${version}"` };
}

/** The request's conditions, as in RFC 9110, section 13.1. `subject` starts the message of a refusal. */
export function preconditionOf(request: Pick<HonoRequest, "header">, subject: string): Precondition {
  const [ifMatch, ifNoneMatch] = [request.header("if-match"), request.header("if-none-match")];
  return (current) => {
    if (ifMatch !== undefined && !names(ifMatch, current)) {
      const change = current === undefined ? "removed" : "changed";
      throw new Failure(
        "precondition_failed",
        `${subject} has been ${change} since you read it, so nothing was saved. Read it again, and repeat your change.`,
      );
    }
    if (ifNoneMatch !== undefined && names(ifNoneMatch, current))
      throw new Failure("precondition_failed", `${subject} already exists, so nothing was saved.`);
  };
}

/** A proxy that compresses a reply marks its ETag as weak. It still names the same version. */
function names(header: string, version: string | undefined): boolean {
  const tags = header.split(",").map((tag) => tag.trim().replace(/^W\//, "").replaceAll('"', ""));
  return version !== undefined && (tags.includes("*") || tags.includes(version));
}
