// DUEWORK_URL=... node relay.js, with the database in PGHOST, PGUSER and so on.
// Sends the outbox's rows to duework. Any number of relays may run, and any may be killed at any time.
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "duework";
import pg from "pg";

// A claim is a lease. A row that is still here when it ends is sent again, whether its relay died or its request failed.
const CLAIM = `
  UPDATE outbox SET send_at = now() + interval '30 seconds'
  WHERE id = (SELECT id FROM outbox WHERE send_at <= now() ORDER BY send_at LIMIT 1 FOR UPDATE SKIP LOCKED)
  RETURNING *`;

const duework = new Client(process.env.DUEWORK_URL);
const db = new pg.Client();

/** Returns what became of the request, or throws if it must be sent again. */
async function send({ timer, sequence, fields }) {
  try {
    const reply = await (fields ? duework.putTimer(timer, { ...fields, sequence }) : duework.cancelTimer(timer, { sequence }));
    return reply.result;
  } catch (error) {
    if (error.code === "stale_sequence") return "overtaken"; // by a later row, which says all that the timer should be
    throw error;
  }
}

async function relay(row) {
  let outcome;
  try {
    outcome = await send(row);
    await db.query("DELETE FROM outbox WHERE id = $1", [row.id]);
  } catch (error) {
    outcome = `${error.code}: ${error.message}`;
    await db.query("UPDATE outbox SET last_error = $2 WHERE id = $1", [row.id, outcome]);
  }
  console.log(`${row.timer} #${row.sequence} ${outcome}`);
}

await db.connect();
for (;;) {
  const [row] = (await db.query(CLAIM)).rows;
  await (row ? relay(row) : sleep(500));
}
