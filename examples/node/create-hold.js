// node create-hold.js 8472
// Needs DUEWORK_URL, AWS_REGION and AWS credentials in the environment, as a Lambda function has them.
import { AwsClient } from "aws4fetch";

const aws = new AwsClient({
  service: "execute-api",
  region: process.env.AWS_REGION,
  accessKeyId: process.env.AWS_ACCESS_KEY_ID,
  secretAccessKey: process.env.AWS_SECRET_ACCESS_KEY,
  sessionToken: process.env.AWS_SESSION_TOKEN,
  retries: 4, // safe: the same id and body give the same hold
});

const response = await aws.fetch(`${process.env.DUEWORK_URL}/v1/reservations`, {
  method: "POST",
  headers: { "Content-Type": "application/json" },
  body: JSON.stringify({ id: process.argv[2], destination: "shop", hold_seconds: 1800, payload: { dock: 7 } }),
});
const reply = await response.json();
if (!response.ok) throw new Error(`${response.status}: ${reply.detail ?? reply.message}`);
console.log(`${reply.id} is ${reply.state} until ${reply.expires_at}`);
