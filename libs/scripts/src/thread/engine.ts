import { readFileSync } from "node:fs";
import variant from "@jitl/quickjs-ng-wasmfile-release-sync";
import { MIB } from "@toolyard/base";
import {
  newQuickJSWASMModuleFromVariant,
  newVariant,
  type QuickJSContext,
  type QuickJSHandle,
} from "quickjs-emscripten-core";
import { GLOBALS } from "./globals.ts";

const PAGES_A_MIB = 16;
/** The least memory with which the engine was built to start. */
const INITIAL_MIB = 16;
/** This allows about 6,000 nested calls. */
const STACK_BYTES = MIB;

// The build copies this file beside dist/script-worker.js.
const wasmModule = new WebAssembly.Module(readFileSync(new URL("./quickjs.wasm", import.meta.url)));

/** One instance of QuickJS, with a WebAssembly memory of its own. It is dropped as a whole, so its handles need not be freed. */
export interface Engine {
  context: QuickJSContext;
  /** The function that `GLOBALS` evaluates to. */
  defineGlobals: QuickJSHandle;
  memoryMebibytes: number;
  isOutOfMemory: boolean;
  /** The memory never shrinks, so a thread whose engine has grown is not kept. */
  hasGrown: boolean;
}

export async function openEngine(memoryMebibytes: number): Promise<Engine> {
  const pages = { initial: INITIAL_MIB * PAGES_A_MIB, maximum: memoryMebibytes * PAGES_A_MIB };
  const wasmMemory = new WebAssembly.Memory(pages);
  const quickjs = await newQuickJSWASMModuleFromVariant(newVariant(variant, { wasmModule, wasmMemory }));
  const context = quickjs.newContext();
  context.runtime.setMaxStackSize(STACK_BYTES);
  const defineGlobals = context.unwrapResult(context.evalCode(GLOBALS, "globals"));
  const engine = { context, defineGlobals, memoryMebibytes, isOutOfMemory: false, hasGrown: false };
  // With no memory left, QuickJS cannot even make the error that would say so.
  const grow = wasmMemory.grow.bind(wasmMemory);
  wasmMemory.grow = (delta) => {
    engine.hasGrown = true;
    engine.isOutOfMemory = true;
    const before = grow(delta);
    engine.isOutOfMemory = false;
    return before;
  };
  return engine;
}
