package signature_test

import (
	"fmt"
	"log"
	"time"

	"github.com/tillwire/tillwire/pkg/signature"
)

func Example() {
	sent := time.Unix(1700000000, 0)
	body := []byte(`{"id":"evt_1","object":"event"}`)
	header, err := signature.Sign(signature.Stripe{}, "whsec_example", signature.Message{Time: sent, Body: body})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(header.Get("Stripe-Signature"))

	verifier, err := signature.NewVerifier(signature.Stripe{}, signature.DefaultTolerance,
		signature.Secret{Value: "whsec_new"},
		signature.Secret{Value: "whsec_example", NotAfter: sent.Add(24 * time.Hour)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(verifier.Verify(header, body, sent))
	fmt.Println(verifier.Verify(header, []byte(`{"id":"evt_2","object":"event"}`), sent))
	fmt.Println(verifier.Verify(header, body, sent.Add(time.Hour)))
	// Output:
	// t=1700000000,v1=74edc608579d3c4222ae14e910b76a882c2b9245a39d3c40a75152d97cad8a1b
	// <nil>
	// signature matches no secret
	// signed timestamp is out of tolerance
}
