import { JsonRpcCode } from "@toolyard/base";

/** JSON-RPC's error codes, and the ones that MCP adds. */
export const ErrorCode = {
  ...JsonRpcCode,
  headerMismatch: -32020,
  missingCapability: -32021,
  unsupportedVersion: -32022,
  /** Legacy only. */
  resourceNotFound: -32002,
  /** Legacy only. */
  urlElicitationRequired: -32042,
} as const;
