export { Client } from "./client.js";
export { BatchError, Conflict, DueworkError, Forbidden, Invalid, NotFound, TooLarge, Unavailable } from "./errors.js";
export type { ErrorCode } from "./problems.js";
export type { CallOptions, ClientOptions, Credentials } from "./transport.js";
export type * from "./types.js";
export { verifyWebhook, WebhookVerificationError } from "./webhooks.js";
