package main

import (
	"bytes"
	"crypto/rand"
	"time"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/signature"
)

// The sizes of bodies.
const (
	usualBytes   = 3 << 10 // about that of a Stripe event
	largestBytes = 1 << 20
)

// payment returns the step in which a new order is paid.
func payment() provider.Step {
	id := rand.Text()
	return provider.Step{
		EventID: "evt_" + id, Type: provider.PaymentSucceeded, Order: "order-" + id, Payment: "pi_" + id,
		Amount: 5000, Currency: "USD", At: time.Now(),
	}
}

// signed returns Stripe's message for a step. White space brings it up to the size, which is the worst case
// for the processor: a fetch of compressed records then holds the most.
func (s *stage) signed(step provider.Step, size int) (provider.Message, error) {
	message, err := s.stripe.Simulate(step, s.Env[secretVariable], time.Now())
	if err != nil || len(message.Body) >= size {
		return message, err
	}
	message.Body = append(message.Body, bytes.Repeat([]byte(" "), size-len(message.Body))...)
	message.Header, err = signature.Sign(signature.Stripe{}, s.Env[secretVariable], signature.Message{Time: time.Now(), Body: message.Body})
	return message, err
}

// forged returns a message that only the whole check of its signature shows to be false.
func forged(size int) (provider.Message, error) {
	body := bytes.Repeat([]byte("["), size)
	header, err := signature.Sign(signature.Stripe{}, "whsec_guessed", signature.Message{Time: time.Now(), Body: body})
	return provider.Message{Header: header, Body: body}, err
}
