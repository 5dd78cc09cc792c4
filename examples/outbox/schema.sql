CREATE TABLE orders (
  id text PRIMARY KEY,
  pay_by timestamptz NOT NULL,
  is_paid boolean NOT NULL DEFAULT false,
  version integer NOT NULL DEFAULT 1
);

-- A row is a request that duework has not yet acknowledged.
CREATE TABLE outbox (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  timer text NOT NULL,
  sequence integer NOT NULL,
  fields jsonb, -- of the put, or NULL to cancel the timer
  created_at timestamptz NOT NULL DEFAULT now(),
  send_at timestamptz NOT NULL DEFAULT now(),
  last_error text
);

CREATE INDEX ON outbox (send_at);
