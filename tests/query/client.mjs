// Calls tools through the protocol's official client, and prints what it gets as JSON.
// usage: node client.mjs SDK_DIRECTORY CALLS_AS_JSON COMMAND...
import { createRequire } from "node:module";

const [directory, calls, command, ...args] = process.argv.slice(2);
const require = createRequire(`${directory}/`);
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");

const client = new Client({ name: "test", version: "1" });
await client.connect(new StdioClientTransport({ command, args }));
await client.ping();
const { tools } = await client.listTools();
const results = [];
for (const call of JSON.parse(calls)) {
  results.push(await client.callTool(call));
}
await client.close();
console.log(JSON.stringify({ tools, results }));
