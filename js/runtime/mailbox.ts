// The numbers of `Mailbox` in src/wasm/mod.rs, by index. The key for `limit` follows them.

export const DEADLINE = 0;
export const REPLY_AT = 1;
export const REMAINING = 2;
export const RESET = 3;
export const RETRY = 4;
export const DELAY = 5;
export const TAKEN_AT = 6;
export const REPLY_LENGTH = 7;
export const HAS_EVENTS = 8;
export const EVENT_CLIENT = 9;
export const EVENT_AT = 10;
export const EVENT_LENGTH = 11;
export const EVENT_CLOSES = 12;

export const MAILBOX_NUMBERS = 13;
export const MAILBOX_KEY = 256;
