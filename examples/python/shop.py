"""A small shop on Tillwire: it registers each order at checkout, receives deliveries, and ships once."""

import base64
import hmac
import json
import os
import sqlite3
import time
import urllib.request
import uuid
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ADMIN_URL = "http://" + os.environ["TILLWIRE_ADMIN_ADDR"]
ADMIN_TOKEN = os.environ["TILLWIRE_ADMIN_TOKEN"]
KEY = base64.b64decode(os.environ["SHOP_SECRET"].removeprefix("whsec_"))


def sql(statement, *values):
    with closing(sqlite3.connect("shop.db", timeout=10)) as db, db:
        return db.execute(statement, values).fetchall()


def checkout():
    """Registers the total before the buyer pays. A real shop then gives the id to its provider, as metadata.order_id."""
    order_id = uuid.uuid4().hex[:12]
    request = urllib.request.Request(
        f"{ADMIN_URL}/v1/orders/{order_id}",
        method="PUT",
        data=json.dumps({"amount": 5000, "currency": "USD"}).encode(),
        headers={"Authorization": f"Bearer {ADMIN_TOKEN}", "Content-Type": "application/json"},
    )
    urllib.request.urlopen(request, timeout=10).close()
    return order_id


def is_signed(headers, body):
    """Checks a Standard Webhooks signature. The package standardwebhooks does the same."""
    timestamp = headers.get("webhook-timestamp", "")
    if not timestamp.isdecimal() or abs(time.time() - int(timestamp)) > 300:
        return False
    signed = f"{headers.get('webhook-id')}.{timestamp}.".encode() + body
    wanted = b"v1," + base64.b64encode(hmac.digest(KEY, signed, "sha256"))
    return any(hmac.compare_digest(given.encode(), wanted) for given in headers.get("webhook-signature", "").split())


def receive(event):
    """An event can come again, so the primary key is what makes an order ship once."""
    if event["data"].get("ship"):
        sql("INSERT OR IGNORE INTO shipments (order_id) VALUES (?)", event["data"]["order_id"])


class Shop(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path == "/checkout":
            self.answer(201, {"order_id": checkout()})
        elif self.path != "/tillwire":
            self.answer(404, {})
        elif not is_signed(self.headers, body):
            self.answer(401, {})
        else:
            receive(json.loads(body))
            self.answer(200, {})  # only once it is stored: Tillwire sends it again until then

    def do_GET(self):
        self.answer(200, {"shipments": [row[0] for row in sql("SELECT order_id FROM shipments")]})

    def answer(self, status, value):
        body = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


sql("CREATE TABLE IF NOT EXISTS shipments (order_id TEXT PRIMARY KEY)")
ThreadingHTTPServer.request_queue_size = 1024  # Tillwire delivers many orders' events at once
ThreadingHTTPServer(("127.0.0.1", int(os.environ.get("PORT", 8000))), Shop).serve_forever()
