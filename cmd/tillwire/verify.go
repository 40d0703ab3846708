package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/tillwire/tillwire/internal/provider/endpoint"
	"github.com/tillwire/tillwire/internal/tool/verify"
)

const maxHeaderFileBytes = 1 << 20

type verifyCommand struct {
	Body     string   `arg:"" help:"The file that holds the request's body, or - for standard input."`
	Endpoint string   `help:"The endpoint that the request was sent to. Default: the config's only one."`
	Headers  string   `placeholder:"FILE" help:"The request's headers: as lines, as curl shows or takes them, or as JSON."`
	Header   []string `short:"H" sep:"none" placeholder:"'NAME: VALUE'" help:"One header, in place of the file's of that name."`
	URL      *url.URL `help:"The URL that the provider called. It matters where it is signed, or holds a secret."`
	At       timeFlag `placeholder:"TIME" help:"When the request arrived: an RFC 3339 time, or an age such as 2h. Default: now."`
	Unsigned bool     `help:"Only show what the body says. It needs no secret, so a mapping can be tried on a sample."`
}

type verified struct {
	Endpoint  string          `json:"endpoint"`
	Signature *verify.Verdict `json:"signature"` // nil if it was not checked
	Events    []readEvent     `json:"events"`
}

func (c *verifyCommand) Run(ctx context.Context, s *session) error {
	cfg, endpoints, err := s.endpoints()
	if err != nil {
		return err
	}
	to, err := c.endpoint(endpoints)
	if err != nil {
		return err
	}
	request := to.SavedRequest(nil, nil, cmp.Or(c.At.Time, time.Now()))
	if c.URL != nil {
		request.URL = c.URL
		_, request.PathSecret, _ = strings.Cut(c.URL.Path, "/webhooks/"+to.Name+"/")
	}
	if request.Header, err = c.header(); err != nil {
		return err
	}
	if request.Body, err = readSaved(c.Body, cfg.Ingest.MaxBodyBytes); errors.Is(err, errTooLarge) {
		return fmt.Errorf("%w, so ingest answers 413 before it looks at the signature; raise ingest.max_body_bytes", err)
	} else if err != nil {
		return err
	}

	result, body := verified{Endpoint: to.Name}, verify.WithoutBOM(request.Body)
	if !c.Unsigned {
		verdict, err := verify.Explain(ctx, endpoints, to.Name, s.env(), request)
		if err != nil {
			return fmt.Errorf("%w; with --unsigned the body is read without a secret", err)
		}
		result.Signature, body = &verdict, verdict.Signed
	}
	result.Events = readEvents(to, request, body)
	if err := show(s, result, printVerified); err != nil {
		return err
	}
	if result.Signature != nil && !result.Signature.Valid {
		return errors.New("ingest would reject this request")
	}
	for _, ev := range result.Events {
		if ev.Unreadable != "" {
			return errors.New("the processor would quarantine this body")
		}
	}
	return nil
}

func (c *verifyCommand) endpoint(endpoints endpoint.Set) (*endpoint.Endpoint, error) {
	names := endpoints.Names()
	if c.Endpoint == "" && len(names) == 1 {
		return endpoints[names[0]], nil
	} else if to := endpoints[c.Endpoint]; to != nil {
		return to, nil
	}
	return nil, fmt.Errorf("--endpoint must name one of the config's: %s", strings.Join(names, ", "))
}

// header returns nil if no headers were given.
func (c *verifyCommand) header() (header http.Header, err error) {
	if c.Headers == "-" && c.Body == "-" {
		return nil, errors.New("the body and the headers cannot both come from standard input")
	}
	if c.Headers != "" {
		content, err := readSaved(c.Headers, maxHeaderFileBytes)
		if err != nil {
			return nil, err
		}
		if header, err = verify.ParseHeaders(content); err != nil {
			return nil, fmt.Errorf("%s: %w", c.Headers, err)
		}
	}
	if len(c.Header) == 0 {
		return header, nil
	}
	given, err := verify.ParseHeaders([]byte(strings.Join(c.Header, "\n")))
	if err != nil {
		return nil, fmt.Errorf("--header: %w", err)
	} else if header == nil {
		return given, nil
	}
	maps.Copy(header, given)
	return header, nil
}

var errTooLarge = errors.New("is too large")

func readSaved(path string, limit int64) (content []byte, err error) {
	file := os.Stdin
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
		defer file.Close()
	}
	content, err = io.ReadAll(io.LimitReader(file, limit+1))
	if int64(len(content)) > limit {
		return nil, fmt.Errorf("%s %w: it has more than %d bytes", path, errTooLarge, limit)
	}
	return content, err
}

func printVerified(out io.Writer, result verified) {
	switch verdict := result.Signature; {
	case verdict == nil:
		fmt.Fprintln(out, "Signature: not checked")
	case verdict.Valid:
		fmt.Fprintf(out, "Signature: valid\n  %s\n", printable(verdict.Detail))
	default:
		fmt.Fprintf(out, "Signature: rejected (%s)\n  %s\n  → %s\n", verdict.Cause, printable(verdict.Detail), printable(verdict.Fix))
	}
	if len(result.Events) == 0 {
		fmt.Fprintln(out, "\nThis provider is synchronous, so what a call does depends on its order.")
	}
	for _, ev := range result.Events {
		fmt.Fprintln(out)
		ev.print(out)
	}
}
