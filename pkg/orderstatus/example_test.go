package orderstatus_test

import (
	"context"
	"fmt"
	"log"

	"github.com/tillwire/tillwire/pkg/orderstatus"
)

func ExampleConsumer() {
	consumer := orderstatus.Consumer{
		Memory: &orderstatus.InMemory{},
		OnState: func(_ context.Context, event orderstatus.Event) error {
			fmt.Println(event.Data.OrderID, "is", event.Data.Status)
			return nil
		},
		OnEffect: func(_ context.Context, event orderstatus.Event) error {
			if event.Data.Ship {
				fmt.Println("shipping", event.Data.OrderID)
			}
			return nil
		},
	}

	paid := `{"id": "A-1:paid", "type": "order.paid",
		"data": {"order_id": "A-1", "status": "paid", "ship": true, "sequence": 10}}`
	refunded := `{"id": "A-1:refunded:5f0e", "type": "order.refunded",
		"data": {"order_id": "A-1", "status": "refunded", "ship": false, "sequence": 20}}`
	for _, value := range []string{paid, paid, refunded, paid} {
		event, err := orderstatus.Parse([]byte(value))
		if err != nil {
			log.Fatal(err)
		}
		if err := consumer.Handle(context.Background(), event); err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// A-1 is paid
	// shipping A-1
	// A-1 is refunded
}
