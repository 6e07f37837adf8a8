// Searches a catalog by hand from Node, over gRPC, with nothing of Warmer's but its protos.
//
//     npm ci
//     node search.js CATALOG [HOST:PORT]

import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

import grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";

const [catalog, address = "localhost:50051"] = process.argv.slice(2);

const includeDirs = [fileURLToPath(new URL("../../protos", import.meta.url))];
const protos = loadSync("warmer/v1/search.proto", { includeDirs, enums: String });
const { SearchService } = grpc.loadPackageDefinition(protos).warmer.v1;
const service = new SearchService(address, grpc.credentials.createInsecure());

const headers = new grpc.Metadata();
if (process.env.WARMER_API_KEY) headers.set("authorization", `Bearer ${process.env.WARMER_API_KEY}`);

function call(method, request) {
  const deadline = Date.now() + 30_000;
  return promisify(service[method]).call(service, request, headers, { deadline });
}

function show({ screens, query }) {
  console.log(`Screen ${screens}`);
  query.items.forEach((item, place) => console.log(place + 1, JSON.stringify(item.id), item.metadataJson ?? ""));
  console.log("Type the closest item's number, or f and the number of the one you want:");
}

let search = await call("StartSearch", { catalog, choices: 8, requestId: randomUUID() });
if (search.query) {
  show(search);
  for await (const line of createInterface({ input: process.stdin })) {
    const [, isFound, number] = line.match(/^\s*(f?)\s*(\d+)\s*$/) ?? [];
    const item = search.query.items[number - 1];
    if (item) {
      const verdict = isFound ? { found: item.id } : { closest: [item.id] };
      search = await call("SubmitAnswer", { searchId: search.id, queryId: search.query.id, ...verdict });
    }
    if (!search.query) break;
    show(search);
  }
}
console.log(search.state, search.result?.id ?? "");
process.exit();
