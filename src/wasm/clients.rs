//! The part of the boundary for clients that wait, listen or speak RESP.

use wasm_bindgen::prelude::*;

use super::Core;
use crate::base::Millis;
use crate::engine::ClientId;

#[wasm_bindgen]
impl Core {
    pub fn connect(&mut self) -> usize {
        self.engine.connect().0
    }

    #[wasm_bindgen(js_name = connectListener)]
    pub fn connect_listener(&mut self, parent: usize) -> usize {
        self.engine.connect_listener(ClientId(parent)).0
    }

    /// An empty password is none.
    #[wasm_bindgen(js_name = connectRemote)]
    pub fn connect_remote(&mut self, address: &[u8], password: &[u8]) -> usize {
        self.engine.connect_remote(address, Some(password).filter(|password| !password.is_empty())).0
    }

    pub fn disconnect(&mut self, client: usize) {
        self.engine.disconnect(ClientId(client));
    }

    /// Gives a remote client the first `len` bytes of the input. Returns the `Flow`.
    pub fn feed(&mut self, client: usize, len: usize, now: f64) -> u32 {
        self.reply.clear();
        let flow = self.engine.feed(ClientId(client), &self.input[..len], now as Millis, &mut self.reply);
        self.post();
        flow as u32
    }

    #[wasm_bindgen(js_name = isAuthenticated)]
    pub fn is_authenticated(&self, client: usize) -> bool {
        self.engine.is_authenticated(ClientId(client))
    }

    /// When a client's wait ends: infinity if never, and NaN if it is not blocked.
    #[wasm_bindgen(js_name = blockedUntil)]
    pub fn blocked_until(&self, client: usize) -> f64 {
        let deadline = self.engine.blocked_until(ClientId(client));
        deadline.map_or(f64::NAN, |deadline| deadline.map_or(f64::INFINITY, |deadline| deadline as f64))
    }

    /// Puts the next event in the mailbox, unless there is none.
    #[wasm_bindgen(js_name = nextEvent)]
    pub fn next_event(&mut self) -> bool {
        let Some(event) = self.engine.poll_event() else {
            self.event.clear();
            return false;
        };
        self.event = event.replies;
        let replies = self.event.as_bytes();
        let numbers = [event.client.0, replies.as_ptr().addr(), replies.len(), event.closing.into()];
        self.mailbox.event = numbers.map(|number| number as f64);
        true
    }
}
