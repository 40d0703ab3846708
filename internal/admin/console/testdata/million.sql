-- Fills an empty, migrated, throwaway database with a million orders from 58 days, for timing the console's pages.
-- One order in 100 is underpaid, with an open review. The rest are paid.
\set ON_ERROR_STOP on
CREATE TEMPORARY VIEW made AS
SELECT n, 'A-' || lpad(n::text, 7, '0') AS id, lpad(n::text, 7, '0') AS digits, now() - (1000000 - n) * interval '5 seconds' AS at,
       short, captured, format('[{"kind":"attempt","stage":"succeeded","amount":%s,"captured":%1$s,"currency":"USD"}]', captured)::json AS facts
FROM generate_series(1, 1000000) n, LATERAL (SELECT n % 100 = 0, CASE WHEN n % 100 = 0 THEN 4900 ELSE 5000 END) t(short, captured);

INSERT INTO orders (id, created_at, amount, captured, refunded, version, sequence, status, currency, memory)
SELECT id, at, 5000, captured, 0, 2, 1, CASE WHEN short THEN 'pending' ELSE 'paid' END, 'USD',
       CASE WHEN short THEN format('{"reviews":[{"id":"rev_%s","reason":"underpaid","approved":4900}]}', digits) ELSE '{"was_paid":true}' END::json
FROM made;

INSERT INTO payments (source, payment_id, created_at, order_id, facts) SELECT 'stripe', 'pi_' || digits, at, id, facts FROM made;

INSERT INTO movements (booked_at, recorded_at, amount, source, payment_id, order_id, kind, currency)
SELECT at, at, captured, 'stripe', 'pi_' || digits, id, 'capture', 'USD' FROM made;

INSERT INTO history (order_id, version, at, type, from_status, to_status)
SELECT id, 2, at, 'order.paid', 'pending', 'paid' FROM made WHERE NOT short;

INSERT INTO events (source, event_id, received_at, stale, subject, type, endpoint, facts)
SELECT 'stripe', 'evt_' || digits, at, false, 'pi_' || digits, 'payment_intent.succeeded', 'stripe', facts FROM made
UNION ALL SELECT 'tillwire', id || '@1', at - interval '1 minute', false, id, 'shop.registered', '', NULL FROM made;

INSERT INTO reviews (id, order_id, opened_at, reason, proposed, detail)
SELECT 'rev_' || digits, id, at, 'underpaid', '', 'only 4900 of the total of 5000 was approved' FROM made WHERE short;

-- Another 10,000 orders are not registered. Each has a payment, and a review that was dismissed.
CREATE TEMPORARY VIEW unregistered AS
SELECT 'U-' || n AS id, now() - n * interval '1 minute' AS at FROM generate_series(1, 10000) n;

INSERT INTO orders (id, created_at, captured, refunded, version, sequence, currency, memory)
SELECT id, '0001-01-01Z', 0, 0, 0, 0, '',
       format('{"decisions":[{"by":"dana","at":%s,"action":"dismiss","review":"rev_%s","reason":"unknown_order"}]}', to_json(at), id)::json
FROM unregistered;

INSERT INTO payments (source, payment_id, created_at, order_id, facts)
SELECT 'stripe', 'pi_' || id, at, id, '[{"kind":"attempt","stage":"succeeded","amount":5000,"captured":5000,"currency":"USD"}]' FROM unregistered;

INSERT INTO reviews (id, order_id, opened_at, closed_at, decided_at, reason, proposed, detail)
SELECT 'rev_' || id, id, at, at, at, 'unknown_order', '', '' FROM unregistered;

-- Five endpoints have had events in every minute of the last week, and one has had refusals in every minute of the month.
INSERT INTO activity (minute, endpoint, accepted, duplicate, stale, ignored)
SELECT date_trunc('minute', now()) - n * interval '1 minute', endpoint, 12, 1, 1, 1
FROM generate_series(1, 10080) n, unnest(ARRAY['stripe', 'hmac', 'standard', 'payme', 'click']) endpoint;

INSERT INTO rejections (id, first_at, last_at, count, endpoint, reason, detail, address)
SELECT n, at, at, 3, 'stripe', 'signature_mismatch', '', '192.0.2.1'
FROM generate_series(1, 43000) n, LATERAL (SELECT now() - n * interval '1 minute') t(at);

ANALYZE;
