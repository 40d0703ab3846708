package app

import (
	"context"

	"github.com/tillwire/tillwire/internal/tracing/export"
)

// startTracing sets the tracer, if the environment asks for traces. Their flush comes after all work has ended.
func (s *Service) startTracing(ctx context.Context, roles []Role) error {
	settings, err := export.ReadSettings(s.Env)
	if settings == nil {
		return err
	}
	name := "tillwire"
	if len(roles) == 1 {
		name += "-" + roles[0].Name
	}
	tracer, stop, err := settings.Start(ctx, export.Options{Service: name, Version: Version(), Registry: s.Registry, Log: s.Log})
	if err != nil {
		return err
	}
	s.Tracer = tracer
	s.OnClose(stop)
	return nil
}
