/** The version of Landlock that first had each feature. */
export const LANDLOCK_ABI = {
  /** Linux 5.19. Before it no file could move between folders, which npm and uv need. */
  refer: 2,
  /** Linux 6.2. */
  truncate: 3,
  /** Linux 6.12. It keeps signals and abstract sockets inside the sandbox. */
  scopes: 6,
  /** Linux 7.1. */
  socketFiles: 9,
} as const;
