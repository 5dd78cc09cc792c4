// A `duework dev` of your test's own, on a clock that the test moves.

import { type ChildProcess, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer, text } from "node:stream/consumers";
import { Client } from "./client.js";
import { Transport } from "./transport.js";
import type { DueworkEvent } from "./types.js";
import { verifyWebhook } from "./webhooks.js";

const LOOPBACK = "127.0.0.1";
const HOW_TO_INSTALL = `Install the Python package with uv (https://docs.astral.sh/uv/), which fetches a Python if there is none:
  uv tool install 'duework[local] @ git+<the repository URL>'
Then put the folder that \`uv tool dir --bin\` prints on PATH. Do not leave the URL out: duework is not on PyPI.`;

export interface SandboxOptions {
  start?: string | Date;
  /** The `duework` command of the Python package, installed with its `local` extra. */
  command?: string[];
}

export interface AttachOptions {
  /** Of `duework dev --token`. */
  token?: string;
  /** The name by which the stack reaches this machine, such as `host.docker.internal`. */
  receiverHost?: string;
}

export interface Receiver<Payload = unknown, Own = never> {
  /** What it accepted, once for each id. */
  events: DueworkEvent<Payload, Own>[];
  /** Refuse the next requests. */
  fail(status?: number, times?: number): void;
}

/** Which fields it has depends on its channel. */
export interface Sent<Payload = unknown, Own = never> {
  at: string;
  channel: "email" | "sms" | "eventbridge" | "sqs";
  sender?: string;
  recipient?: string;
  title?: string;
  text?: string;
  html?: string;
  /** Of a bus event. */
  detail?: DueworkEvent<Payload, Own>;
  /** Of a queue's message. */
  body?: DueworkEvent<Payload, Own>;
}

export class Sandbox {
  readonly client: Client;
  readonly #transport: Transport;
  readonly #servers: Server[] = [];
  readonly #receiverHost: string;

  private constructor(readonly url: string, { token, receiverHost = LOOPBACK }: AttachOptions, private readonly process?: ChildProcess) {
    this.client = new Client(url, { token });
    this.#transport = new Transport(url, { token, timeoutSeconds: 300 });
    this.#receiverHost = receiverHost;
  }

  /** Uses a `duework dev --clock` that is already running. `close` leaves that running. */
  static async attach(url: string, options: AttachOptions = {}): Promise<Sandbox> {
    const sandbox = new Sandbox(url, options);
    await sandbox.#transport.send("GET", "/dev/clock", undefined, true); // a wrong URL or token, or a real clock, shows here
    return sandbox;
  }

  static async start({ start = "2026-10-24T14:00:00Z", command = ["duework"] }: SandboxOptions = {}): Promise<Sandbox> {
    const [program = "duework", ...before] = command;
    const clock = typeof start === "string" ? start : start.toISOString();
    const child = spawn(program, [...before, "dev", "--port", "0", "--clock", clock], { env: { ...process.env, DUEWORK_TOKEN: "" } });
    const stop = () => child.kill();
    process.once("exit", stop);
    child.once("exit", () => process.off("exit", stop));
    const complaint = text(child.stderr);
    const url = await new Promise<string>((resolve, reject) => {
      let said = "";
      child.stdout.on("data", function listen(chunk) {
        const found = /(http:\S+) /.exec((said += chunk));
        if (!found) return;
        child.stdout.off("data", listen).resume();
        resolve(found[1]!);
      });
      child.once("error", (cause) => reject(new Error(`Cannot run ${program}. ${HOW_TO_INSTALL}`, { cause })));
      child.once("exit", async () => reject(new Error(`duework dev did not start: ${await complaint}`)));
    });
    return new Sandbox(url, {}, child);
  }

  #post(path: string, body: object) {
    return this.#transport.send("POST", path, JSON.stringify(body), false);
  }

  /** Runs all that falls due in the next `seconds`, and gives the time then. In an outage, time passes and nothing runs. */
  async advance(seconds: number, { outage = false } = {}): Promise<Date> {
    const { now } = (await this.#post("/dev/clock", { advance_seconds: seconds, outage })) as { now: string };
    return new Date(now);
  }

  /** The emails, texts, queue messages and bus events sent. */
  async outbox<Payload = unknown, Own = never>(): Promise<Sent<Payload, Own>[]> {
    return ((await this.#transport.send("GET", "/dev/outbox", undefined, true)) as { items: Sent<Payload, Own>[] }).items;
  }

  /** Has the next emails or texts to `recipient` end so. */
  async answer(recipient: string, outcome: "retryable" | "throttled" | "permanent" | "opted_out" | "unknown" | "bounced" | "complained", times = 1) {
    await this.#post("/dev/answers", { recipient, outcome, times });
  }

  /** Starts a receiver that verifies signatures, and creates a destination that sends to it. Its type arguments are those of `verifyWebhook`. */
  async webhook<Payload = unknown, Own = never>(name: string): Promise<Receiver<Payload, Own>> {
    const secret = `whsec_${randomBytes(24).toString("base64")}`;
    const events: DueworkEvent<Payload, Own>[] = [];
    const refusals: number[] = [];
    const server = createServer(async (request, response) => {
      try {
        const event = verifyWebhook<Payload, Own>(await buffer(request), request.headers, secret);
        const refusal = refusals.shift();
        if (!refusal && !events.some((each) => each.data.id === event.data.id)) events.push(event);
        response.writeHead(refusal ?? 204).end();
      } catch {
        response.writeHead(401).end();
      }
    });
    this.#servers.push(server);
    await once(server.listen(0, this.#receiverHost === LOOPBACK ? LOOPBACK : "0.0.0.0"), "listening");
    await this.client.putDestination(name, { url: `http://${this.#receiverHost}:${(server.address() as AddressInfo).port}`, secret });
    return { events, fail: (status = 500, times = 1) => void refusals.push(...Array<number>(times).fill(status)) };
  }

  /** Empties it, which is quicker than starting another, and stops its receivers. With `start`, it also sets the clock. */
  async reset({ start }: Pick<SandboxOptions, "start"> = {}) {
    await this.#post("/dev/reset", { start });
    for (const server of this.#servers.splice(0)) server.close();
  }

  async close() {
    for (const server of this.#servers) server.close();
    if (this.process?.kill()) await once(this.process, "exit");
  }
}
