export const NEEDS_GATEWAY_HINT =
  'Jobs run while "toolyard serve" does, with the same mcp.json and data directory.';
