// Prints a topic's records as a member of a group: consume.js ADDRESS TOPIC GROUP [COUNT]
// With a count, it leaves once it has printed at least that many.
import { credentials } from "@grpc/grpc-js";
import { GroupService } from "./millrace.js";

const [address, topic, group, count = Infinity] = process.argv.slice(2);
let wanted = Number(count);

const groups = new GroupService(address, credentials.createInsecure());
const stream = groups.consume();
stream.write({ join: { group, subscription: { topics: [topic] } } });

for await (const response of stream) {
  if (wanted <= 0) continue; // Leaving: what is not acknowledged goes to the next member.
  for (const trouble of response.troubles) console.error(trouble.error.message);
  for (const record of response.partitions.flatMap((partition) => partition.records)) {
    console.log(String(record.value ?? ""));
    wanted--;
  }
  stream.write({ ack: response.id }); // This commits the records.
  if (wanted <= 0) stream.end();
}
groups.close();
