// Payloads for RESTORE, as Latin-1 text: one character a byte.

const TABLE = Array.from({ length: 256 }, (_, byte) => {
  let crc = BigInt(byte);
  for (let bit = 0; bit < 8; bit++) crc = (crc >> 1n) ^ ((crc & 1n) * 0x95ac9329ac4bc9b5n);
  return crc;
});

/** Adds a version and the right checksum to a type and a value. */
export function seal(body, version = 11) {
  const bytes = Buffer.from(`${body}${String.fromCharCode(version)}${"\0".repeat(9)}`, "latin1");
  let crc = 0n;
  for (const byte of bytes.subarray(0, -8)) crc = TABLE[Number(crc & 255n) ^ byte] ^ (crc >> 8n);
  bytes.writeBigUInt64LE(crc, bytes.length - 8);
  return bytes.toString("latin1");
}

export const bodyOf = (payload) => payload.slice(0, -10);
