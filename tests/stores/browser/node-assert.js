// What the documentation's examples need of `node:assert`, in a page.
import { equal, ok } from "../suite/assert.js";

export default { deepEqual: equal, fail: (message) => ok(false, message) };
