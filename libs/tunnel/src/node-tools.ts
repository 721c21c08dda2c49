/** Every tool that a node's `--tools` can name, in the order of `tools/list`. */
export const NODE_TOOLS = [
  "read_file",
  "write_file",
  "edit_file",
  "glob",
  "grep",
  "shell",
  "web_search",
  "read_url",
  "image_generate",
] as const;

export type NodeToolName = (typeof NODE_TOOLS)[number];
