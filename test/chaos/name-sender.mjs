// Loaded into the replicas with --import, so that the receiver can tell which one is sending. A header in their sinks'
// settings would not do: daemons with different keys must give a sink that they share the same settings.
import { subscribe } from "node:diagnostics_channel";

const name = new URL(import.meta.url).search.slice(1);
subscribe("undici:request:create", ({ request }) => request.addHeader("x-replica", name));
