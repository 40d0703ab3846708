package record

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/internal/config"
)

const minKeyLength = 32

// A Keyring seals with its first key and opens with any. It is safe for concurrent use.
type Keyring struct {
	sealingID string
	keys      map[string]*sync.Pool // of HMACs, by the key's id
}

// KeyringFromEnv reads the seal keys.
func KeyringFromEnv(env config.Env) (*Keyring, error) {
	keys, err := env.List(config.SealKeys)
	if err != nil {
		return nil, err
	}
	ring := &Keyring{sealingID: keyID(keys[0]), keys: map[string]*sync.Pool{}}
	for i, key := range keys {
		if len(key) < minKeyLength {
			return nil, fmt.Errorf("%s: key %d is shorter than %d characters; make one with: openssl rand -hex 32",
				config.SealKeys, i+1, minKeyLength)
		}
		ring.keys[keyID(key)] = &sync.Pool{New: func() any { return hmac.New(sha256.New, []byte(key)) }}
	}
	return ring, nil
}

// keyID derives an id that reveals nothing about the key, so that operators need not number their keys.
func keyID(key string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte("tillwire key id"))
	return hex.EncodeToString(mac.Sum(nil)[:6])
}

// IDs returns the keys' ids, sorted. They are no secret: each record names its key's.
func (k *Keyring) IDs() []string { return slices.Sorted(maps.Keys(k.keys)) }

// Seal makes the Kafka record. The key picks the partition and nothing else, so the seal leaves it out.
// With no key, the producer picks one.
func (k *Keyring) Seal(topic, key string, r Record) *kgo.Record {
	headers := append(make([]kgo.RecordHeader, 0, providerHeadersAt+len(r.Header)+1),
		kgo.RecordHeader{Key: formatHeader, Value: []byte(format)},
		kgo.RecordHeader{Key: keyHeader, Value: []byte(k.sealingID)},
		kgo.RecordHeader{Key: kindHeader, Value: []byte(r.Kind)},
		kgo.RecordHeader{Key: endpointHeader, Value: []byte(r.Endpoint)},
		kgo.RecordHeader{Key: sourceHeader, Value: []byte(r.Source)},
		kgo.RecordHeader{Key: timeHeader, Value: r.ReceivedAt.UTC().AppendFormat(nil, time.RFC3339Nano)},
	)
	if r.BasicAuthOK {
		headers = append(headers, kgo.RecordHeader{Key: basicAuthHeader, Value: []byte("true")})
	}
	if r.Trace != "" { // a reader that does not know it takes it for one of the provider's
		headers = append(headers, kgo.RecordHeader{Key: traceHeader, Value: []byte(r.Trace)})
	}
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		for _, value := range r.Header[name] {
			headers = append(headers, kgo.RecordHeader{Key: name, Value: []byte(value)})
		}
	}
	headers = append(headers, kgo.RecordHeader{Key: sealHeader, Value: seal(k.keys[k.sealingID], headers, r.Body)})

	sealed := &kgo.Record{Topic: topic, Headers: headers, Value: r.Body}
	if key != "" {
		sealed.Key = []byte(key)
	}
	return sealed
}

// Open verifies the seal before it reads the record. Its errors quote at most 16 characters of the record.
func (k *Keyring) Open(sealed *kgo.Record) (Record, error) {
	headers := sealed.Headers
	if len(headers) == 0 || headers[formatAt].Key != formatHeader {
		return Record{}, ErrBadSeal
	}
	if version := headers[formatAt].Value; string(version) != format {
		return Record{}, unknown(ErrUnknownFormat, "", version)
	}
	last := len(headers) - 1
	if last < providerHeadersAt || headers[keyAt].Key != keyHeader || headers[last].Key != sealHeader {
		return Record{}, ErrBadSeal
	}
	key := k.keys[string(headers[keyAt].Value)]
	if key == nil {
		return Record{}, unknown(ErrUnknownKey, "its id is ", headers[keyAt].Value)
	}
	if !hmac.Equal(headers[last].Value, seal(key, headers[:last], sealed.Value)) {
		return Record{}, ErrBadSeal
	}

	receivedAt, err := time.Parse(time.RFC3339Nano, string(headers[timeAt].Value))
	if err != nil {
		return Record{}, fmt.Errorf("%w: its time is not RFC 3339", ErrUnknownFormat)
	}
	r := Record{
		Kind:       Kind(headers[kindAt].Value),
		Endpoint:   string(headers[endpointAt].Value),
		Source:     string(headers[sourceAt].Value),
		ReceivedAt: receivedAt,
		Header:     make(http.Header, last-providerHeadersAt),
		Body:       sealed.Value,
	}
	for _, header := range headers[providerHeadersAt:last] {
		switch header.Key { // a request cannot forge these: its header names are stored in canonical case
		case basicAuthHeader:
			r.BasicAuthOK = true
		case traceHeader:
			r.Trace = string(header.Value)
		default:
			r.Header.Add(header.Key, string(header.Value))
		}
	}
	return r, nil
}

func seal(key *sync.Pool, headers []kgo.RecordHeader, body []byte) []byte {
	size := sha256.Size // the buffer is used again for the sum
	for _, header := range headers {
		size += 8 + len(header.Key) + len(header.Value)
	}
	head := make([]byte, 0, size)
	for _, header := range headers {
		head = append(binary.BigEndian.AppendUint32(head, uint32(len(header.Key))), header.Key...)
		head = append(binary.BigEndian.AppendUint32(head, uint32(len(header.Value))), header.Value...)
	}
	mac := key.Get().(hash.Hash)
	defer key.Put(mac)
	mac.Reset()
	mac.Write(binary.BigEndian.AppendUint32(head, uint32(len(body))))
	mac.Write(body)
	return hex.AppendEncode(nil, mac.Sum(head[:0]))
}
