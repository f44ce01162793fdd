// Writes each line of its input as a record: produce.js ADDRESS TOPIC
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { credentials } from "@grpc/grpc-js";
import { LogService } from "./millrace.js";

const [address, topic] = process.argv.slice(2);
const log = new LogService(address, credentials.createInsecure());
const produce = promisify(log.produce).bind(log);

for await (const line of createInterface({ input: process.stdin })) {
  const { placements } = await produce({ topic, records: [{ value: Buffer.from(line) }] });
  console.log(`wrote partition ${placements[0].partition}, offset ${placements[0].offset}`);
}
log.close();
