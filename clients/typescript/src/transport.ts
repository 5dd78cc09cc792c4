// Signed HTTP with safe retries.

import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { defaultProvider } from "@aws-sdk/credential-provider-node";
import { AwsV4Signer } from "aws4fetch";
import { errorFor } from "./errors.js";
import { activeTraceparent } from "./traces.js";

export interface Credentials {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
}

export interface CallOptions {
  /** Ends a call at once, with the signal's reason, and stops its retries and its paging. The request may have taken effect. */
  signal?: AbortSignal;
  /** A W3C `traceparent` header. By default it is that of OpenTelemetry's active span, if there is one. */
  traceparent?: string;
  retries?: number;
  timeoutSeconds?: number;
}

export interface ClientOptions extends CallOptions {
  /** By default the usual AWS chain. With none given, the embedded stack is left unsigned. */
  credentials?: Credentials | (() => Promise<Credentials>);
  /** Needed only behind a custom domain, and then AWS_REGION also serves. */
  region?: string;
  /** Of `duework dev --token`. */
  token?: string;
}

const LOOPBACK = ["127.0.0.1", "localhost", "[::1]"];
const NEVER_ARRIVED = ["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "UND_ERR_CONNECT_TIMEOUT"];
const MAX_WAIT_SECONDS = 30;

interface Answer {
  response: Response;
  text: string;
}

export class Transport {
  readonly url: string;
  readonly #options: ClientOptions;

  constructor(url: string, options: ClientOptions) {
    if (!URL.canParse(url) || !/^https?:$/.test(new URL(url).protocol)) {
      throw new TypeError(`${JSON.stringify(url)} is not a URL. Give the stack's ApiUrl output, or http://127.0.0.1:8600`);
    }
    this.url = url.replace(/\/+$/, "").replace(/\/v1$/, "");
    const { hostname } = new URL(url);
    const inHost = /\.execute-api\.([a-z0-9-]+)\.amazonaws\./.exec(hostname)?.[1];
    const token = inHost ? undefined : options.token;
    const isEmbedded = token || LOOPBACK.includes(hostname);
    if (options.signal) setMaxListeners(0, options.signal); // Each call listens to it, and Node.js would warn past ten at once.
    this.#options = {
      ...options,
      token,
      region: inHost ?? options.region ?? process.env.AWS_REGION ?? process.env.AWS_DEFAULT_REGION,
      credentials: options.credentials ?? (isEmbedded ? undefined : defaultProvider()),
    };
  }

  /** The options with their defaults. A transport that is made from them shares this one's cached credentials. */
  get options(): ClientOptions {
    return this.#options;
  }

  /** A request that is not repeatable is sent again only where it cannot have arrived. */
  async send(method: string, target: string, body: string | undefined, isRepeatable: boolean): Promise<unknown> {
    const { signal, retries } = this.#options;
    const traceparent = this.#options.traceparent || activeTraceparent();
    for (let tries = 0; ; tries++) {
      const headers = await unlessAborted(signal, () => this.#headers(method, target, body));
      // It is added after signing, because tracing libraries and proxies rewrite it. One that no header could hold is dropped.
      if (traceparent && /^[ -~]{1,512}$/.test(traceparent)) headers.set("traceparent", traceparent);
      const answer = await unlessAborted(signal, (stop) => this.#once(method, target, headers, body, stop));
      if (tries >= (retries ?? 4) || !mayTryAgain(answer, isRepeatable)) return this.#read(answer);
      const asked = isAnswer(answer) ? Number(answer.response.headers.get("retry-after")) || 0 : 0;
      const waitSeconds = Math.min(MAX_WAIT_SECONDS, Math.max(asked, 0.1 * 2 ** tries) + 0.2 * Math.random());
      await unlessAborted(signal, (stop) => sleep(1000 * waitSeconds, undefined, { signal: stop.signal }));
    }
  }

  async #once(method: string, target: string, headers: Headers, body: string | undefined, stop: AbortController): Promise<Answer | Error> {
    const timeout = AbortSignal.timeout(1000 * (this.#options.timeoutSeconds ?? 35));
    timeout.onabort = () => stop.abort(timeout.reason);
    try {
      const response = await fetch(this.url + target, { method, headers, body, signal: stop.signal, redirect: "manual" });
      return { response, text: await response.text() };
    } catch (error) {
      return error as Error;
    } finally {
      timeout.onabort = null;
    }
  }

  async #headers(method: string, target: string, body: string | undefined): Promise<Headers> {
    const { credentials, region, token } = this.#options;
    const headers = new Headers({ "Content-Type": "application/json", ...(token && { "X-Duework-Token": token }) });
    if (!credentials) return headers;
    try {
      if (!region) throw new Error("There is no region. Set AWS_REGION.");
      const keys = typeof credentials === "function" ? await credentials() : credentials;
      const signer = new AwsV4Signer({ ...keys, region, service: "execute-api", method, url: this.url + target, headers, body });
      return (await signer.sign()).headers;
    } catch (cause) {
      throw errorFor({ status: 403, code: "no_credentials", detail: `Cannot sign the request: ${(cause as Error).message}` }, { cause });
    }
  }

  #read(answer: Answer | Error): unknown {
    if (!isAnswer(answer)) {
      const detail = `No answer from ${this.url} (${codeOf(answer) ?? answer.name}).`;
      throw errorFor({ status: 503, code: "unavailable", detail }, { cause: answer });
    }
    const { response: { status, ok, headers }, text } = answer;
    const type = headers.get("content-type") ?? "";
    if (type.includes("problem+json")) throw errorFor(JSON.parse(text));
    if (status === 204) return undefined;
    if (ok && type.includes("json")) return JSON.parse(text);
    // API Gateway's own answers, or those of something that is not duework.
    const code = status === 403 ? "forbidden" : "unexpected_reply";
    throw errorFor({ status, code, detail: `${this.url} answered ${status}: ${text.slice(0, 200)}` });
  }
}

/** Runs `work`, but rejects with the signal's reason as soon as that aborts. It then also aborts the controller that `work` was given. */
function unlessAborted<T>(signal: AbortSignal | undefined, work: (stop: AbortController) => Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const stop = new AbortController();
    const abort = () => {
      reject(signal?.reason);
      stop.abort();
    };
    signal?.addEventListener("abort", abort);
    work(stop).then(resolve, reject).finally(() => signal?.removeEventListener("abort", abort));
  });
}

// Under Jest, an error from fetch is no `instanceof Error`.
const isAnswer = (answer: Answer | Error): answer is Answer => "response" in answer;
const codeOf = (error: Error) => (error.cause as { code?: string } | undefined)?.code;

function mayTryAgain(answer: Answer | Error, isRepeatable: boolean): boolean {
  if (!isAnswer(answer)) return isRepeatable || NEVER_ARRIVED.includes(codeOf(answer) ?? "");
  // API Gateway answers 500 by itself when Lambda refuses to run the function.
  return (isRepeatable ? [429, 500, 502, 503, 504] : [429]).includes(answer.response.status);
}
