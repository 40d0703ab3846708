package main

import (
	"context"
	"errors"
	"net"
	"net/http"
	"slices"

	"github.com/tillwire/tillwire/internal/local/poll"
)

// flood sends forgeries as fast as they are answered, beside valid requests: first from another address, and
// then from the provider's own, as behind a proxy that ingest was not told to trust.
func flood(ctx context.Context, s *stage) (err error) {
	if err := s.startBoth(ctx); err != nil {
		return err
	}
	var ids []string
	for _, from := range []*net.Dialer{strangerAddress, providerAddress} {
		report("the flood comes from %s, and the valid requests from %s", from.LocalAddr.(*net.TCPAddr).IP, providerAddress.LocalAddr.(*net.TCPAddr).IP)
		valid := s.providers()
		small, large := forgers("forged, 3 KiB", s.fewSenders(), usualBytes, from), forgers("forged, 1 MiB", s.fewSenders(), largestBytes, from)
		oversized := forgers("forged, 2 MiB", 8, 2*largestBytes, from)
		stop := s.release(ctx, slices.Concat(valid, []*crowd{small, large, oversized})...)
		pause(ctx, s.Duration)
		stop()

		// A sender that is still writing a refused body may see the connection close before it reads the answer.
		err = errors.Join(err, judgeValid(valid, from == providerAddress),
			small.answers.judge(small.String(), http.StatusBadRequest, http.StatusTooManyRequests),
			large.answers.judge(large.String(), queued(http.StatusBadRequest)...),
			oversized.answers.judge(oversized.String(), http.StatusRequestEntityTooLarge, http.StatusTooManyRequests, noAnswer))
		ids = append(ids, acknowledged(valid...)...)
	}
	return errors.Join(err, s.requireApplied(ctx, ids))
}

// judgeValid wants 200 throughout, but for large bodies from the flood's own address. Those queue with the
// forged ones, since nothing tells them apart until they are read.
func judgeValid(valid []*crowd, sharesAddress bool) error {
	if !sharesAddress {
		return judgeAll(valid, http.StatusOK)
	}
	usual, large := valid[:1], valid[1:]
	return errors.Join(judgeAll(usual, http.StatusOK), judgeAll(large, queued(http.StatusOK)...),
		poll.Require(len(acknowledged(large...)) > 0, "no valid large request got through"))
}

// queued adds the statuses of a large body that found no room, or was cut off for holding it too long.
func queued(statuses ...int) []int {
	return append(statuses, http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusServiceUnavailable, noAnswer)
}
