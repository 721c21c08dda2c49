import { vi } from "vitest";

// Files share a worker, so that packages are loaded once. Our own modules start afresh for each file.
vi.resetModules();
