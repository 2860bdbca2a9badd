// A stand-in for your backend: it accepts every request on this machine's loopback address, and prints its body.
// Usage: node examples/receiver.js [PORT]
import { createServer } from "node:http";

const server = createServer((request, response) => {
  request.pipe(process.stdout, { end: false });
  request.on("end", () => {
    process.stdout.write("\n");
    response.end();
  });
});
server.listen(Number(process.argv[2] ?? 9000), "127.0.0.1", () => {
  console.error(`Listening at http://127.0.0.1:${server.address().port}`);
});
