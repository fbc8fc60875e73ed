// Makes an engine trap for real, in any runtime, with no help from the build: a request that holds `TRAP` is run with
// an end that lies outside the input, on which the engine panics. Import it before the stores are opened.
export const TRAP = "force-a-trap";

const { Instance } = WebAssembly;

WebAssembly.Instance = class {
  constructor(module, imports) {
    const { exports } = new Instance(module, imports);
    let inputAt = 0;
    this.exports = {
      ...exports,
      core_resizeInput(core, size) {
        inputAt = exports.core_resizeInput(core, size);
        return inputAt;
      },
      core_execute(core, client, from, to, now) {
        const request = new TextDecoder().decode(
          new Uint8Array(exports.memory.buffer, inputAt + from, to - from),
        );
        return exports.core_execute(core, client, from, request.includes(TRAP) ? 2 ** 30 : to, now);
      },
    };
  }
};
