// A small shop on Tillwire: it registers each order at checkout, receives deliveries, and ships once.

import { createHmac, randomBytes, timingSafeEqual } from "node:crypto";
import { mkdir, readdir, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";

const { TILLWIRE_ADMIN_ADDR, TILLWIRE_ADMIN_TOKEN, SHOP_SECRET, PORT = 8000 } = process.env;
const key = Buffer.from(SHOP_SECRET.replace(/^whsec_/, ""), "base64");

// Registers the total before the buyer pays. A real shop then gives the id to its provider, as metadata.order_id.
async function checkout() {
  const orderId = randomBytes(6).toString("hex");
  const answer = await fetch(`http://${TILLWIRE_ADMIN_ADDR}/v1/orders/${orderId}`, {
    method: "PUT",
    headers: { Authorization: `Bearer ${TILLWIRE_ADMIN_TOKEN}`, "Content-Type": "application/json" },
    body: JSON.stringify({ amount: 5000, currency: "USD" }),
  });
  if (!answer.ok) throw new Error(`Tillwire answered ${answer.status}`);
  return orderId;
}

// Checks a Standard Webhooks signature. The package standardwebhooks does the same.
function isSigned(headers, body) {
  const { "webhook-id": id, "webhook-timestamp": timestamp, "webhook-signature": signatures = "" } = headers;
  const wanted = Buffer.from("v1," + createHmac("sha256", key).update(`${id}.${timestamp}.`).update(body).digest("base64"));
  const matches = (given) => given.length === wanted.length && timingSafeEqual(given, wanted);
  return Math.abs(Date.now() / 1000 - timestamp) <= 300 && signatures.split(" ").some((given) => matches(Buffer.from(given)));
}

// An event can come again. A file that can be made only once stands in for a table whose key is the order's id.
async function receive({ data }) {
  if (!data.ship) return;
  try {
    await writeFile(`shipments/${encodeURIComponent(data.order_id)}`, "", { flag: "wx" });
  } catch (error) {
    if (error.code !== "EEXIST") throw error;
  }
}

async function route(request) {
  const body = await buffer(request);
  if (request.method === "GET") return [200, { shipments: (await readdir("shipments")).map(decodeURIComponent) }];
  if (request.url === "/checkout") return [201, { order_id: await checkout() }];
  if (request.url !== "/tillwire") return [404, {}];
  if (!isSigned(request.headers, body)) return [401, {}];
  await receive(JSON.parse(body));
  return [200, {}]; // only once it is stored: Tillwire sends it again until then
}

await mkdir("shipments", { recursive: true });
createServer(async (request, response) => {
  const [status, value] = await route(request).catch((error) => {
    console.error(error);
    return [500, {}];
  });
  response.writeHead(status).end(JSON.stringify(value));
}).listen(PORT, "127.0.0.1");
