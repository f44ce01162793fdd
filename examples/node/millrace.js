// The stubs of millrace.v1, made from its .proto files.
import { fileURLToPath } from "node:url";
import { loadPackageDefinition } from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";

const protos = fileURLToPath(new URL("../../proto/src/main/protobuf", import.meta.url));
const definition = loadSync("millrace/v1/group.proto", { includeDirs: [protos], defaults: true, longs: String });

export const { LogService, GroupService } = loadPackageDefinition(definition).millrace.v1;
