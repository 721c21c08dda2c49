/** The URL has been printed, so a failure to open a browser is ignored. */
export async function openBrowser(url: string): Promise<void> {
  const { default: open } = await import("open");
  await open(url).catch(() => {});
}

/** Whether a browser that this machine opens would be in front of the person. */
export function hasBrowser({ env, platform } = process): boolean {
  if (env.SSH_CONNECTION) return false;
  return (
    platform !== "linux" || Boolean(env.DISPLAY || env.WAYLAND_DISPLAY || env.WSL_DISTRO_NAME || env.BROWSER)
  );
}
