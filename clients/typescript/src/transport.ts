// Signed HTTP with safe retries.

import { setTimeout as sleep } from "node:timers/promises";
import { defaultProvider } from "@aws-sdk/credential-provider-node";
import { AwsV4Signer } from "aws4fetch";
import { errorFor } from "./errors.js";

export interface Credentials {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
}

export interface ClientOptions {
  /** By default the usual AWS chain. With none given, the embedded stack is left unsigned. */
  credentials?: Credentials | (() => Promise<Credentials>);
  /** Needed only behind a custom domain, and then AWS_REGION also serves. */
  region?: string;
  /** Of `duework dev --token`. */
  token?: string;
  retries?: number;
  timeoutSeconds?: number;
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
    this.#options = {
      ...options,
      token,
      region: inHost ?? options.region ?? process.env.AWS_REGION ?? process.env.AWS_DEFAULT_REGION,
      credentials: options.credentials ?? (isEmbedded ? undefined : defaultProvider()),
    };
  }

  /** A request that is not repeatable is sent again only where it cannot have arrived. */
  async send(method: string, target: string, body: string | undefined, isRepeatable: boolean): Promise<unknown> {
    for (let tries = 0; ; tries++) {
      const headers = await this.#headers(method, target, body);
      const answer = await this.#once(method, target, headers, body).catch((error: Error) => error);
      if (tries >= (this.#options.retries ?? 4) || !mayTryAgain(answer, isRepeatable)) return this.#read(answer);
      const asked = answer instanceof Error ? 0 : Number(answer.response.headers.get("retry-after")) || 0;
      await sleep(1000 * Math.min(MAX_WAIT_SECONDS, Math.max(asked, 0.1 * 2 ** tries) + 0.2 * Math.random()));
    }
  }

  async #once(method: string, target: string, headers: Headers, body: string | undefined): Promise<Answer> {
    const signal = AbortSignal.timeout(1000 * (this.#options.timeoutSeconds ?? 35));
    const response = await fetch(this.url + target, { method, headers, body, signal, redirect: "manual" });
    return { response, text: await response.text() };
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
    if (answer instanceof Error) {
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

const codeOf = (error: Error) => (error.cause as { code?: string } | undefined)?.code;

function mayTryAgain(answer: Answer | Error, isRepeatable: boolean): boolean {
  if (answer instanceof Error) return isRepeatable || NEVER_ARRIVED.includes(codeOf(answer) ?? "");
  // API Gateway answers 500 by itself when Lambda refuses to run the function.
  return (isRepeatable ? [429, 500, 502, 503, 504] : [429]).includes(answer.response.status);
}
