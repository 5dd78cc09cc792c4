import { mkdirSync } from "node:fs";
import { createServer } from "node:http";
import { Client } from "duework";
import twilio from "twilio";
import { bridge } from "./bridge.js";
import { Claims } from "./claims.js";

function setting(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`Set ${name}.`);
  return value;
}

const authToken = setting("TWILIO_AUTH_TOKEN");
const listener = bridge({
  duework: new Client(setting("DUEWORK_URL")),
  destination: "twilio",
  secret: setting("DUEWORK_SECRET"),
  sms: twilio(setting("TWILIO_ACCOUNT_SID"), authToken, { timeout: 10_000 }), // within duework's 15 seconds
  authToken,
  from: setting("TWILIO_FROM"),
  publicUrl: setting("PUBLIC_URL").replace(/\/$/, ""),
  claims: new Claims(setting("CLAIMS_FOLDER")),
});
mkdirSync(setting("CLAIMS_FOLDER"), { recursive: true });
createServer(listener).listen(Number(process.env.PORT ?? 3000), "127.0.0.1");
