// The thread that `readInThread` starts. The build makes it dist/result-worker.js.
import { parentPort } from "node:worker_threads";
import { messageOf, objectOf, parseWithExactIntegers } from "@toolyard/base";
import { lowerThreadPriority } from "@toolyard/base/threads";
import type { Reading, ReadingTask } from "../read-in-thread.ts";
import { documentOf } from "./document.ts";
import { answer, summarise } from "./queries.ts";

function read({ result, query, maxBytes }: ReadingTask): Reading {
  try {
    const document = documentOf(objectOf(parseWithExactIntegers(new TextDecoder().decode(result))));
    const text = query ? answer(document, query, maxBytes) : summarise(document, maxBytes);
    return { text, repeatsText: document.repeatsText };
  } catch (error) {
    return { text: messageOf(error), isError: true };
  }
}

lowerThreadPriority();
parentPort?.on("message", (task: ReadingTask) => parentPort?.postMessage(read(task)));
