//! The part of the boundary for primaries and replicas; js/replica/ is its other side.

use wasm_bindgen::prelude::*;

use super::Core;
use super::storage::failure;
use crate::base::Millis;

#[wasm_bindgen]
impl Core {
    /// Starts an in-memory store's log afresh, or stops it.
    #[wasm_bindgen(js_name = keepLog)]
    pub fn keep_log(&mut self, enabled: bool) {
        self.engine.keyspace_mut().journal.restart(enabled);
    }

    #[wasm_bindgen(js_name = settledTime)]
    pub fn settled_time(&self) -> f64 {
        self.engine.keyspace().settled_time() as f64
    }

    #[wasm_bindgen(js_name = isFollowing)]
    pub fn is_following(&self) -> bool {
        self.engine.keyspace().is_following()
    }

    /// Infinity makes the store a primary, and any other time a replica.
    #[wasm_bindgen(js_name = setHorizon)]
    pub fn set_horizon(&mut self, horizon: f64) {
        self.engine.keyspace_mut().set_horizon(horizon as Millis);
    }

    #[wasm_bindgen(js_name = followCommit)]
    pub fn follow_commit(&mut self, frame: &[u8], number: f64) -> Option<js_sys::JsString> {
        failure(self.engine.follow_commit(frame, number as u64))
    }

    pub fn report(&mut self, info: String, role: String) {
        (self.engine.replication.info, self.engine.replication.role) = (info, role);
    }

    #[wasm_bindgen(js_name = isLoading)]
    pub fn is_loading(&self) -> bool {
        self.engine.replication.is_loading
    }

    #[wasm_bindgen(js_name = setLoading)]
    pub fn set_loading(&mut self, is_loading: bool) {
        self.engine.replication.is_loading = is_loading;
    }
}
