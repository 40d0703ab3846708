FROM golang:1.26-alpine AS build
# go.mod may ask for a newer patch release than a cached image has.
ENV CGO_ENABLED=0 GOTOOLCHAIN=auto
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN go build -trimpath -o /out/ ./cmd/ingest ./cmd/processor ./cmd/tillwire

# Alpine rather than an empty image: health checks need its wget.
FROM alpine:3.22
COPY --from=build /out/ /usr/local/bin/
USER 65532:65532
ENV TILLWIRE_CONFIG=/etc/tillwire/tillwire.yaml
CMD ["tillwire", "--help"]
