// The shop's own code. It writes to its database, and never calls duework.

export const placeOrder = (pool, id, payBy) => save(pool, "INSERT INTO orders (id, pay_by) VALUES ($1, $2) RETURNING *", [id, payBy]);

export const extendOrder = (pool, id, payBy) =>
  save(pool, "UPDATE orders SET pay_by = $2, version = version + 1 WHERE id = $1 RETURNING *", [id, payBy]);

export const payOrder = (pool, id) => save(pool, "UPDATE orders SET is_paid = true, version = version + 1 WHERE id = $1 RETURNING *", [id]);

/** Changes an order, and records in the same transaction what its timer should now be. */
async function save(pool, change, values) {
  const db = await pool.connect();
  try {
    await db.query("BEGIN");
    const [order] = (await db.query(change, values)).rows;
    if (!order) throw new Error(`There is no order ${values[0]}.`);
    const fields = order.is_paid ? null : { destination: "shop", at: order.pay_by, payload: { order: order.id } };
    await db.query("INSERT INTO outbox (timer, sequence, fields) VALUES ($1, $2, $3)", [`order-${order.id}`, order.version, fields]);
    await db.query("COMMIT");
  } catch (error) {
    await db.query("ROLLBACK");
    throw error;
  } finally {
    db.release();
  }
}
