import { workerData } from "node:worker_threads";
import variant from "@jitl/quickjs-wasmfile-release-sync";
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
/** Emscripten asks for more memory this many times, for less each time, before an allocation fails. */
const TRIES_TO_GROW = 3;
/** This allows a few thousand nested calls. */
const STACK_BYTES = MIB;

const wasmModule: WebAssembly.Module = workerData;

/** One instance of QuickJS, with a WebAssembly memory of its own. It is dropped as a whole, so its handles need not be freed. */
export interface Engine {
  context: QuickJSContext;
  /** The function that `GLOBALS` evaluates to. */
  defineGlobals: QuickJSHandle;
  wasmMemory: WebAssembly.Memory;
  memoryMebibytes: number;
  onOutOfMemory?(): void;
  /** The memory never shrinks, so a thread whose engine has grown is not kept. */
  hasGrown: boolean;
}

/** Makes an engine in new memory. */
export function openEngine(memoryMebibytes: number): Promise<Engine> {
  const pages = { initial: INITIAL_MIB * PAGES_A_MIB, maximum: memoryMebibytes * PAGES_A_MIB };
  return startIn(new WebAssembly.Memory(pages), memoryMebibytes);
}

/** Wipes a used engine's memory and starts a new one in it, which costs far less than having the memory collected. */
export function replaceEngine({ wasmMemory, memoryMebibytes }: Engine): Promise<Engine> {
  new Uint8Array(wasmMemory.buffer).fill(0);
  return startIn(wasmMemory, memoryMebibytes);
}

async function startIn(wasmMemory: WebAssembly.Memory, memoryMebibytes: number): Promise<Engine> {
  const quickjs = await newQuickJSWASMModuleFromVariant(newVariant(variant, { wasmModule, wasmMemory }));
  const context = quickjs.newContext();
  context.runtime.setMaxStackSize(STACK_BYTES);
  const defineGlobals = context.unwrapResult(context.evalCode(GLOBALS, "globals"));
  const engine: Engine = { context, defineGlobals, wasmMemory, memoryMebibytes, hasGrown: false };
  // With no memory left, QuickJS cannot even make the error that would say so.
  const grow = WebAssembly.Memory.prototype.grow.bind(wasmMemory);
  let failures = 0;
  wasmMemory.grow = (delta) => {
    engine.hasGrown = true;
    try {
      const before = grow(delta);
      failures = 0;
      return before;
    } catch (error) {
      if (++failures === TRIES_TO_GROW) engine.onOutOfMemory?.();
      throw error;
    }
  };
  return engine;
}
