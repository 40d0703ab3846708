version: "2"

run:
  build-tags: [integration]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - gocritic
    - makezero
    - misspell # no locale: the prose is British, and Stripe's API says "canceled"
    - nilerr
    - noctx
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      # Whatever must be durable is committed or acknowledged before it is
      # closed, and a failed write to a terminal has nowhere to be reported.
      - linters: [errcheck]
        text: 'Error return value of `(.*\.Close|fmt\.Fprint(f|ln)?)` is not checked'
      # Tests read as stories, in the words of the rules or of the harness.
      - linters: [revive, staticcheck]
        path: _test\.go$
        text: dot.imports
      # unparam does not see that these methods implement Scheme.
      - linters: [unparam]
        path: ^pkg/signature/
        text: '\)\.(key|sign) - result 1 \(error\) is always nil'

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
