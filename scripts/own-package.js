// An example has a package.json of its own, which hides this checkout's. Importing this file first lets the
// example find `brinkdb` here, with nothing installed in its folder.
import { registerHooks } from "node:module";

registerHooks({
  resolve: (specifier, context, next) =>
    next(specifier, /^brinkdb($|\/)/.test(specifier) ? { ...context, parentURL: import.meta.url } : context),
});
