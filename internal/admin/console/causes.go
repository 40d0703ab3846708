package console

import (
	"cmp"

	"github.com/tillwire/tillwire/internal/kafka/record"
	"github.com/tillwire/tillwire/internal/processor/decode"
)

// An explanation is the likely cause of a kind of rejection, and what to do about it.
type explanation struct {
	Cause, Remedy string
	Runbook       runbookEntry
}

var rejectionCauses = map[record.Reason]explanation{
	record.SignatureMismatch: {
		"The endpoint's secret is not the one that the provider signs with, or a proxy changes the body. A few, from unknown addresses, are forgeries.",
		"Compare the secret with the provider's dashboard, where test and live secrets differ. “tillwire verify” explains why a saved request fails.", wrongSecret},
	record.SignatureMissing: {
		"The sender is not the provider, a proxy drops the signature's header, or the endpoint has the wrong provider.",
		"If the address is the provider's or your proxy's, check which headers reach ingest.", otherRejections},
	record.SignatureMalformed: {
		"The signature or its timestamp is not in the form that this endpoint's provider uses.",
		"Check the endpoint's provider, and for hmac its header names and encoding.", otherRejections},
	record.TimestampOutOfTolerance: {
		"The clock of ingest or of the sender is off, or an old request is being replayed.",
		"Check the clocks before you raise the endpoint's tolerance.", otherRejections},
	record.UnknownEndpoint: {
		"The URL names no endpoint: a typo in the provider's dashboard, or a scanner.",
		"The provider's URL must end in /webhooks/ and an endpoint's name from the config.", wrongURL},
	record.WrongMethod: {
		"The request was not a POST: a browser, a health check, or a redirect that turned it into a GET.",
		"Give the provider the final https URL, and point health checks at /healthz on the metrics port.", wrongURL},
	record.TooLarge: {
		"The body is over the limit.",
		"If the provider really sends such bodies, raise ingest.max_body_bytes.", otherRejections},
	record.IncompleteBody: {
		"The sender hung up before the body had arrived.",
		"A few are harmless. If there are many, look at the network and at your proxy's timeouts.", otherRejections},
	record.TooSlow: {
		"The body did not arrive in time: a bad connection, or someone who holds connections open.",
		"A provider will send again. If there are many from one address, block it at your proxy.", otherRejections},
	record.AddressNotAllowed: {
		"The request came from outside the endpoint's allowed addresses, or ingest sees your proxy's address in place of the sender's.",
		"Compare the address with the provider's list, and name your proxies in TILLWIRE_TRUSTED_PROXIES.", otherRejections},
	record.RateLimited: {
		"The endpoint is over its rate limit, or one address has had many requests rejected.",
		"Fix the other rejections first. If the traffic is real, raise the limit.", otherRejections},
	record.Overloaded: {
		"Ingest reached its limit on requests in flight, usually because Kafka is slow.",
		"Providers will send again. Look at the brokers, and then add ingest processes.", otherRejections},
	record.VerifierUnavailable: {
		"The signature could not be checked, because something that the check needs, such as a certificate, could not be fetched.",
		"Providers will send again. The log of ingest has the error.", otherRejections},
	record.BrokerUnavailable: {
		"Kafka did not acknowledge in time.",
		"Providers will send again. Check the brokers, and that the topic has enough replicas in sync.", unreachableServer},
	record.DatabaseUnavailable: {
		"A synchronous provider, such as Payme or Click, called while PostgreSQL was down or catching up.",
		"Check that ingest can reach the database. Buyers cannot pay through that provider meanwhile.", unreachableServer},
}

var quarantineCauses = map[string]explanation{
	decode.Unreadable: {
		"The provider signed it, but the body is not in the endpoint's format, or a value is past a limit.",
		"If a setting or a newer Tillwire fixes it, run “tillwire replay --quarantined” while Kafka still holds the record.", quarantinedRecord},
	decode.BadSeal: {
		"Something other than Tillwire wrote to the raw topic, or the record was changed there.",
		"No order was touched. Find out who may write to the topic.", quarantinedRecord},
	decode.ReusedTransmission: {
		"Someone sent another body under the signature of a real PayPal webhook, which covers only a checksum.",
		"No order was touched. Find out who can read the webhooks' headers, such as in a proxy's log.", quarantinedRecord},
	decode.UnknownKey: {
		"It is sealed with a key that the processor lacks, and an operator resumed its partition.",
		"Add the key to TILLWIRE_SEAL_KEYS, and run “tillwire replay --quarantined”.", quarantinedRecord},
	decode.UnknownEndpoint: {
		"It is for an endpoint that the processor lacks, and an operator resumed its partition.",
		"Add the endpoint to the processor's config, and run “tillwire replay --quarantined”.", quarantinedRecord},
	decode.UnknownFormat: {
		"A newer Tillwire wrote it, and an operator resumed its partition.",
		"Upgrade the processors, and run “tillwire replay --quarantined”.", quarantinedRecord},
}

// During an upgrade, ingest may be newer than the processor.
var unexplained = explanation{"This processor does not know the reason.", "Look for it in the log of ingest.", otherRejections}

func explainRejection(reason string) explanation {
	return cmp.Or(rejectionCauses[record.Reason(reason)], unexplained)
}

func explainQuarantine(reason string) explanation {
	return cmp.Or(quarantineCauses[reason], explanation{unexplained.Cause, "Look for it in the processors' log.", quarantinedRecord})
}
