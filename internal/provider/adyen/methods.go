package adyen

import (
	"slices"
	"strings"
)

// payLaterMethods wait for a capture even on an account that captures automatically, unless Adyen's support has changed that.
var payLaterMethods = []string{
	"affirm", "afterpay", "afterpaytouch", "clearpay", "facilypay", "klarna", "paybright", "ratepay", "riverty", "zip",
}

// directDebitMethods have no defence against a chargeback.
var directDebitMethods = []string{"ach", "sepadirectdebit"}

// isOneOf reports whether a payment method is one of some, or a variant of one, as klarna_account is of klarna.
func isOneOf(method string, methods []string) bool {
	return method != "" && slices.ContainsFunc(methods, func(name string) bool {
		return strings.HasPrefix(strings.ToLower(method)+"_", strings.ToLower(name)+"_")
	})
}

// alwaysNeedsCapture reports whether a method ignores an account's automatic capture.
func (a *adapter) alwaysNeedsCapture(method string) bool {
	return isOneOf(method, payLaterMethods) || isOneOf(method, a.settings.ManualMethods)
}

// isImmediate reports whether a payment is by one of the methods that the config says need no capture.
func (a *adapter) isImmediate(more unsigned) bool {
	return more.authenticated && more.method != "" &&
		slices.ContainsFunc(a.settings.ImmediateMethods, func(method string) bool { return strings.EqualFold(method, more.method) })
}
