package feed

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"maps"
	"math"
	"slices"

	"github.com/tillwire/tillwire/internal/kafka"
)

// ErrBadCursor means that a cursor was cut, changed, or came from another route.
var ErrBadCursor = errors.New("the cursor is not one that this route returned")

// A cursor is, in base64url: the version, the topic's id and a zero byte; four varints for each partition; and a
// CRC-32 of all that. Callers store cursors, so a later format must still read this one.
//
// The varints are the partition's number and the fields of its position, each less that of the partition before. That
// keeps the cursor of 1,000 partitions within the limit of a request's headers.
const cursorVersion = 1

func encodeCursor(cursor kafka.Cursor) string {
	data := append(append([]byte{cursorVersion}, cursor.TopicID...), 0)
	var before [4]int64
	for _, partition := range slices.Sorted(maps.Keys(cursor.Positions)) {
		at := cursor.Positions[partition]
		for i, value := range [4]int64{int64(partition), at.Next, at.LastMilli, int64(at.LastEpoch)} {
			data, before[i] = binary.AppendVarint(data, value-before[i]), value
		}
	}
	return base64.RawURLEncoding.EncodeToString(binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data)))
}

// decodeCursor returns the zero cursor for an empty text. The checksum matters: a cursor that had lost its end, as in a
// column that is too short, would otherwise read some partitions from the wrong place.
func decodeCursor(text string) (kafka.Cursor, error) {
	if text == "" {
		return kafka.Cursor{}, nil
	}
	data, err := base64.RawURLEncoding.DecodeString(text)
	end := len(data) - crc32.Size
	if err != nil || end < 1 || data[0] != cursorVersion || crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return kafka.Cursor{}, ErrBadCursor
	}
	id, rest, _ := bytes.Cut(data[1:end], []byte{0})
	cursor := kafka.Cursor{TopicID: string(id), Positions: map[int32]kafka.Position{}}
	var values [4]int64
	for len(rest) > 0 {
		for i := range values {
			difference, size := binary.Varint(rest)
			if size <= 0 {
				return kafka.Cursor{}, ErrBadCursor
			}
			values[i], rest = values[i]+difference, rest[size:]
		}
		if values[0] < 0 || values[0] > math.MaxInt32 || values[1] < 0 {
			return kafka.Cursor{}, ErrBadCursor
		}
		cursor.Positions[int32(values[0])] = kafka.Position{Next: values[1], LastMilli: values[2], LastEpoch: int32(values[3])}
	}
	return cursor, nil
}
