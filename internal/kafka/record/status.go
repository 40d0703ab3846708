package record

import (
	"crypto/hmac"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/internal/core/event"
)

const checkpointHeader = "tillwire-checkpoint"

var cloudEventHeader = kgo.RecordHeader{Key: "content-type", Value: []byte("application/cloudevents+json; charset=UTF-8")}

// SealStatus makes the Kafka record of a status event. A message that an earlier version left in the outbox has no
// checkpoint, and gets no seal.
func (k *Keyring) SealStatus(topic string, message event.Message) *kgo.Record {
	sealed := &kgo.Record{Topic: topic, Key: []byte(message.Key), Value: message.Body, Headers: []kgo.RecordHeader{cloudEventHeader}}
	if message.Checkpoint != nil {
		covered := statusHeaders([]byte(k.sealingID), message.Checkpoint)
		sealed.Headers = append(sealed.Headers, covered[0], covered[1],
			kgo.RecordHeader{Key: sealHeader, Value: seal(k.keys[k.sealingID], covered, message.Body)})
	}
	if message.Trace != "" { // outside the seal, so that earlier versions can check that
		sealed.Headers = append(sealed.Headers, kgo.RecordHeader{Key: traceHeader, Value: []byte(message.Trace)})
	}
	return sealed
}

// StatusTrace returns a status event's traceparent, unchecked, or nil.
func StatusTrace(sealed *kgo.Record) []byte {
	for _, header := range sealed.Headers {
		if header.Key == traceHeader {
			return header.Value
		}
	}
	return nil
}

// OpenStatus returns a status event's checkpoint, or nil unless the seal is good. Headers that a tool has added or
// reordered do not matter.
func (k *Keyring) OpenStatus(sealed *kgo.Record) (checkpoint []byte) {
	headers := make(map[string][]byte, 4)
	for _, header := range sealed.Headers {
		headers[header.Key] = header.Value
	}
	key, covered := k.keys[string(headers[keyHeader])], statusHeaders(headers[keyHeader], headers[checkpointHeader])
	if key == nil || !hmac.Equal(headers[sealHeader], seal(key, covered, sealed.Value)) {
		return nil
	}
	return headers[checkpointHeader]
}

func statusHeaders(keyID, checkpoint []byte) []kgo.RecordHeader {
	return []kgo.RecordHeader{{Key: keyHeader, Value: keyID}, {Key: checkpointHeader, Value: checkpoint}}
}
