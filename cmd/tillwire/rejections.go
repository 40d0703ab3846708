package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/tillwire/tillwire/pkg/admin"
)

type rejectionsCommand struct{ paging }

func (c *rejectionsCommand) Run(ctx context.Context, s *session) error {
	return callAdmin(ctx, s, func(ctx context.Context, api *admin.Client) (admin.List[admin.Rejection], error) {
		return api.Rejections(ctx, c.page())
	}, rejectionLayout.printList)
}

var rejectionLayout = layout[admin.Rejection]{
	[]string{"LATEST", "KIND", "ENDPOINT", "REASON", "COUNT", "DETAIL"},
	func(r admin.Rejection) []string {
		detail := r.Detail
		if r.Kind == "refused" {
			detail = strings.TrimSpace(r.Detail + " from " + r.Address)
		} else if r.Partition != nil && r.Offset != nil {
			detail = fmt.Sprintf("partition %d, offset %d: %s", *r.Partition, *r.Offset, r.Detail)
		}
		if ack := r.Acknowledgement; ack != nil {
			detail += strings.TrimSuffix(fmt.Sprintf("; acknowledged by %s on %s: %s", ack.By, when(ack.At), ack.Note), ": ")
		}
		return []string{when(r.At), r.Kind, r.Endpoint, r.Reason, number(r.Count), detail}
	},
}
