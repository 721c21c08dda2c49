/** Runs a task at intervals without keeping the process alive. Returns the function that stops it. */
export function repeat(intervalMs: number, task: () => void, onError: (error: unknown) => void): () => void {
  const timer = setInterval(() => {
    try {
      task();
    } catch (error) {
      onError(error);
    }
  }, intervalMs).unref();
  return () => clearInterval(timer);
}
