// Two orders, of which one is paid, on an empty database and a duework whose clock the demo moves.
import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { Sandbox } from "duework/testing";
import pg from "pg";
import { payOrder, placeOrder } from "./orders.js";

const sandbox = await Sandbox.start({ start: "2026-10-24T14:00:00Z" });
const shop = await sandbox.webhook("shop");
const pool = new pg.Pool();
await pool.query(readFileSync("schema.sql", "utf8"));

await placeOrder(pool, "8472", "2026-10-24T14:30:00Z");
await placeOrder(pool, "8473", "2026-10-24T14:30:00Z");
await payOrder(pool, "8473");

const relay = spawn(process.execPath, ["relay.js"], { env: { ...process.env, DUEWORK_URL: sandbox.url }, stdio: ["ignore", "pipe", "inherit"] });
for await (const line of createInterface(relay.stdout)) {
  console.log(`relay: ${line}`);
  if (line.startsWith("order-8473 #2")) relay.kill();
}

await sandbox.advance(1800);
for (const { type, data } of shop.events) console.log(`shop: ${type} for order ${data.payload.order}`);
await Promise.all([pool.end(), sandbox.close()]);
