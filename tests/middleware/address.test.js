import assert from "node:assert/strict";
import { SocketAddress } from "node:net";
import { test } from "node:test";
import { clientIp, ipKey } from "brinkdb/http";
import { seeded } from "../support/random.js";

const request = (headers) => new Request("https://example.com/", { headers });
const forwarded = (chain, trustedProxies, remoteAddress = "10.0.0.1") =>
  clientIp(request({ "X-Forwarded-For": chain }), { remoteAddress, trustedProxies });

test("every spelling of an IPv4 address gives one key", () => {
  const spellings = [
    "203.0.113.9",
    "203.0.113.9:5001",
    "203.0.113.9:5002",
    " 203.0.113.9\r\n",
    "203.000.113.009",
    "::ffff:203.0.113.9",
    "::FFFF:CB00:7109",
    "[::ffff:203.0.113.9]:443",
    "0:0:0:0:0:ffff:203.0.113.9",
    "64:ff9b::203.0.113.9",
  ];
  for (const spelling of spellings) assert.equal(ipKey(spelling), "203.0.113.9", spelling);
});

test("IPv6 is keyed by its /56, or by the prefix given", () => {
  const spellings = [
    "2001:db8:0:1::1",
    "2001:db8:0:1::2",
    "2001:0DB8:0000:00ff:0:0:0:1",
    "[2001:db8::1]:80",
    "2001:db8::1%eth0",
  ];
  for (const spelling of spellings) assert.equal(ipKey(spelling), "2001:db8::/56", spelling);
  assert.equal(ipKey("2001:db8:0:100::1"), "2001:db8:0:100::/56");
  assert.equal(ipKey("2001:db8:0:1::1", { ipv6Prefix: 64 }), "2001:db8:0:1::/64");
  assert.equal(ipKey("2001:db8:ffff::1", { ipv6Prefix: 33 }), "2001:db8:8000::/33");
  assert.throws(() => ipKey("::1", { ipv6Prefix: 0 }), /ipv6Prefix must be/);
});

test("an IPv6 address is spelt as Node spells it", () => {
  const random = seeded(1);
  for (let round = 0; round < 2000; round++) {
    const group = () => random(2) * random(65536);
    const groups = Array.from({ length: 8 }, group);
    // Node writes these with a dotted end.
    if (groups.slice(0, 5).every((group) => group === 0)) continue;
    const remoteAddress = groups.map((group) => group.toString(16).padStart(4, "0")).join(":");
    const { address } = new SocketAddress({ address: remoteAddress, family: "ipv6" });
    assert.equal(clientIp(request(), { remoteAddress }), address);
    assert.equal(clientIp(request(), { remoteAddress: address }), address);
  }
});

test("what is no address has no key", () => {
  const texts = [
    "",
    "unknown",
    "1.2.3",
    "1.2.3.4.",
    "1.2.3.4.5",
    "256.1.1.1",
    "1::2::3",
    ":::",
    "1:2:3:4:5:6:7",
    "1:2:3:4:5:6:7:8:9",
    "g::1",
    "1.2.3.4::",
    "1".repeat(1e6),
  ];
  for (const text of [...texts, undefined, null, 1]) assert.throws(() => ipKey(text), { code: "INVALID" });
});

test("forwarded headers are ignored unless a proxy is trusted", () => {
  assert.equal(forwarded("198.51.100.1, 203.0.113.9", undefined), "10.0.0.1");
  assert.equal(forwarded("198.51.100.1, 203.0.113.9", 0), "10.0.0.1");
  const forged = request({ "CF-Connecting-IP": "198.51.100.1", "X-Real-IP": "198.51.100.1" });
  assert.equal(clientIp(forged, { remoteAddress: "10.0.0.1", trustedProxies: 1 }), "10.0.0.1");
  assert.throws(() => clientIp(forged), { code: "NOADDRESS" });
});

test("only the entries that trusted proxies wrote are believed", () => {
  assert.equal(forwarded("198.51.100.1, 203.0.113.9", 1), "203.0.113.9");
  assert.equal(forwarded("nonsense,203.0.113.9:5001 , 10.0.0.2", 2), "203.0.113.9");
  const ours = ["10.0.0.0/8", "2001:db8::/32"];
  assert.equal(
    forwarded("10.9.9.9, 203.0.113.9, 2001:db8::5, 10.1.2.3", ours, "::ffff:10.0.0.1"),
    "203.0.113.9",
  );
  assert.equal(forwarded("198.51.100.1", ours, "203.0.113.9"), "203.0.113.9");
  assert.equal(clientIp(request({ "X-Forwarded-For": "203.0.113.9" }), { trustedProxies: 1 }), "203.0.113.9");
  assert.throws(() => forwarded("203.0.113.9, unknown", 1), { code: "NOADDRESS" });
});

test("a bad trustedProxies is refused", () => {
  for (const proxies of [true, -1, 33, "10.0.0.1", ["proxy"], ["10.0.0.0/33"], [1]]) {
    assert.throws(() => forwarded("203.0.113.9", proxies), { code: "INVALID", message: /trustedProxies/ });
  }
});
