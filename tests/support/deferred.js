/** A promise with its `resolve` and `reject` as properties. */
export function deferred() {
  const { promise, resolve, reject } = Promise.withResolvers();
  return Object.assign(promise, { resolve, reject });
}
