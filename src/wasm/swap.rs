//! The part of the boundary for stores that lend their keys to the engine. See js/stores/swap/.

use wasm_bindgen::prelude::*;

use super::Core;
use super::storage::failure;
use crate::keyspace::Entry;
use crate::persist;

#[wasm_bindgen]
impl Core {
    #[wasm_bindgen(js_name = startSwap)]
    pub fn start_swap(&mut self, seed: u32) {
        self.engine.keyspace_mut().start_swap(seed.into());
    }

    /// Gives the time at which the key was written, or a message.
    #[wasm_bindgen(js_name = swapIn)]
    pub fn swap_in(&mut self, key: &[u8], exists: bool, stored: &[u8]) -> JsValue {
        match persist::open_key(self.engine.keyspace_mut(), key, exists.then_some(stored)) {
            Ok(time) => (time as f64).into(),
            Err(error) => failure(Err(error)).unwrap_or_else(|| "".into()).into(),
        }
    }

    #[wasm_bindgen(js_name = swapOut)]
    pub fn swap_out(&self, key: &[u8]) -> Vec<u8> {
        persist::seal_key(self.engine.keyspace(), key)
    }

    /// Infinity for a key without a deadline, and zero for one that is missing.
    #[wasm_bindgen(js_name = deadlineOf)]
    pub fn deadline_of(&self, key: &[u8]) -> f64 {
        let deadline = self.engine.keyspace().peek(key).map_or(Some(0), Entry::deadline);
        deadline.map_or(f64::INFINITY, |deadline| deadline as f64)
    }

    #[wasm_bindgen(js_name = takeKeys)]
    pub fn take_keys(&mut self, changed: bool) -> Vec<u8> {
        self.engine.keyspace_mut().take_keys(changed)
    }
}
