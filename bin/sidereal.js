#!/usr/bin/env node
import { main } from "../dist/app/cli/main.js";

await main(process.argv);

// A config that is code may have left a connection open. Once all output is written, that does not keep the process alive.
process.stdout.write("", () => process.stderr.write("", () => setTimeout(() => process.exit(), 1_000).unref()));
