package harness

// Unbalanced is for [Count]: the accounts whose movements do not add up to their payment's totals.
const Unbalanced = `(
	SELECT FROM (
		SELECT source, payment_id, order_id, currency, kind, amount FROM movements
		UNION ALL SELECT source, payment_id, order_id, currency, kind, amount
		FROM payments, LATERAL (VALUES ('capture', -captured), ('refund', refunded), ('chargeback', lost)) AS totals(kind, amount)
	) both_sides GROUP BY source, payment_id, order_id, currency, kind HAVING sum(amount) <> 0
) unbalanced`
