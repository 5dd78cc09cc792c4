// A program that is traced by the OpenTelemetry SDK. It prints its span's header. tests/node/test_projects.py checks what was sent.

import { trace } from "@opentelemetry/api";
import { UndiciInstrumentation } from "@opentelemetry/instrumentation-undici";
import { NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { Client } from "duework";

const duework = new Client(process.env.DUEWORK_URL!);
const create = (client: Client, key: string) => client.createReminder(key, { destination: "shop", delay_seconds: 1 });

async function main() {
  new NodeTracerProvider().register();
  await create(duework, "no span");
  await trace.getTracer("shop").startActiveSpan("checkout", async (span) => {
    await create(duework, "span");
    await create(duework.withOptions({ traceparent: process.env.BY_HAND }), "by hand");
    await create(duework.withOptions({ traceparent: "no\r\nheader" }), "malformed");

    // This appends a traceparent of its own to each request, after it was signed.
    new UndiciInstrumentation().enable();
    await create(duework, "instrumented");
    await new Client(process.env.GATEWAY_URL!, { credentials: { accessKeyId: "testing", secretAccessKey: "testing" } }).status();
    console.log(`00-${span.spanContext().traceId}-${span.spanContext().spanId}-01`);
  });
}

void main();
