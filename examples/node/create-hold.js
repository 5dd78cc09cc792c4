// DUEWORK_URL=... node create-hold.js 8472
// Against a deployed stack it signs with your usual AWS credentials.
import { Client } from "duework";

const duework = new Client(process.env.DUEWORK_URL);
const hold = await duework.createReservation(process.argv[2], { destination: "shop", hold_seconds: 1800, payload: { dock: 7 } });
console.log(`${hold.id} is ${hold.state} until ${hold.expires_at}`);
