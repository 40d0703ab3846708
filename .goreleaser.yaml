# One archive for each platform, with the three programs. Go stamps the version into them from the tag.
version: 2
project_name: tillwire

builds:
  - &program
    id: tillwire
    main: ./cmd/tillwire
    binary: tillwire
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *program
    id: ingest
    main: ./cmd/ingest
    binary: ingest
  - <<: *program
    id: processor
    main: ./cmd/processor
    binary: processor

archives:
  - formats: [tar.gz]
    files: [LICENSE, README.md, docs, schema, deploy]

checksum:
  name_template: checksums.txt

release:
  draft: true
  prerelease: auto
