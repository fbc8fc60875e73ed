//! The part of the boundary for logs and snapshots. A step that can fail returns its message.

use wasm_bindgen::prelude::*;

use super::Core;
use crate::base::Result;

pub(super) fn failure(outcome: Result) -> Option<js_sys::JsString> {
    let message = outcome.err()?.message("");
    Some(core::str::from_utf8(&message).unwrap_or_default().into())
}

#[wasm_bindgen]
impl Core {
    #[wasm_bindgen(js_name = usedBytes)]
    pub fn used_bytes(&self) -> usize {
        self.engine.keyspace().used_bytes()
    }

    #[wasm_bindgen(js_name = loggedBytes)]
    pub fn logged_bytes(&self) -> usize {
        self.engine.logged_bytes()
    }

    #[wasm_bindgen(js_name = logPosition)]
    pub fn log_position(&self) -> f64 {
        self.engine.log_position() as f64
    }

    #[wasm_bindgen(js_name = takeCommit)]
    pub fn take_commit(&mut self) -> Option<Vec<u8>> {
        self.engine.poll_log()
    }

    #[wasm_bindgen(js_name = startSnapshot)]
    pub fn start_snapshot(&mut self) {
        self.engine.start_snapshot();
    }

    #[wasm_bindgen(js_name = continueSnapshot)]
    pub fn continue_snapshot(&mut self) -> Option<Vec<u8>> {
        self.engine.continue_snapshot()
    }

    #[wasm_bindgen(js_name = startLoad)]
    pub fn start_load(&mut self, own: bool) {
        self.engine.start_load(own);
    }

    pub fn load(&mut self, bytes: &[u8]) -> Option<js_sys::JsString> {
        failure(self.engine.loader().and_then(|loader| loader.feed(bytes)))
    }

    #[wasm_bindgen(js_name = endSnapshot)]
    pub fn end_snapshot(&mut self) -> Option<js_sys::JsString> {
        failure(self.engine.loader().and_then(|loader| loader.end_snapshot()))
    }

    #[wasm_bindgen(js_name = tornBytes)]
    pub fn torn_bytes(&mut self) -> f64 {
        self.engine.loader().map_or(0.0, |loader| loader.torn_bytes() as f64)
    }

    #[wasm_bindgen(js_name = finishLoad)]
    pub fn finish_load(&mut self) {
        self.engine.finish_load();
    }

    #[wasm_bindgen(js_name = abandonLoad)]
    pub fn abandon_load(&mut self) {
        self.engine.abandon_load();
    }

    /// A session id's handle, for a request that is written outside this memory.
    #[wasm_bindgen(js_name = handleOf)]
    pub fn handle_of(&self, id: &[u8]) -> Vec<u8> {
        crate::patterns::session::handle_of(id).to_vec()
    }
}
