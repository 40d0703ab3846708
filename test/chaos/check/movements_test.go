package check

import "testing"

func TestMovementsMustAddUpToTheTotals(t *testing.T) {
	here, left := Account{"stripe pi_1", "A", "USD"}, Account{"stripe pi_1", "", "USD"}
	sound := []Movement{{left, "capture", 100}, {left, "capture", -100}, {here, "capture", 100}, {here, "refund", -30}}
	for name, c := range map[string]struct {
		movements []Movement
		anomalies int
	}{
		"all of them":               {sound, 0},
		"none":                      {nil, 1},
		"a refund is missing":       {sound[:3], 1},
		"a reversal is missing":     {[]Movement{sound[0], sound[2], sound[3]}, 1},
		"a refund as another kind":  {[]Movement{sound[2], {here, "chargeback", -30}}, 1},
		"a capture is booked twice": {append([]Movement{sound[2]}, sound...), 1},
	} {
		state := State{Payments: map[Account]Money{here: {Captured: 100, Refunded: 30}}, Movements: c.movements}
		if got := Check(History{}, state).Anomalies; len(got) != c.anomalies || len(got) > 0 && got[0].Kind != Unbalanced {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
