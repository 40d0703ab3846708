version: "2"

run:
  build-tags: [integration]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - forbidigo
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
    # The layers of docs/development/packages.md.
    depguard:
      rules:
        core:
          files: ["**/internal/core/**", "**/internal/retry/**", "**/pkg/**", "!**/paymenttest/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/tillwire/tillwire/internal/core
          deny:
            - {pkg: github.com/tillwire/tillwire/internal, desc: "the core, retry and pkg import nothing else of Tillwire"}
        pure-core:
          files: ["**/internal/core/**", "!**/paymenttest/**", "!$test"]
          deny:
            - {pkg: os, desc: the core does no I/O}
            - {pkg: net, desc: the core does no I/O}
            - {pkg: log, desc: the core does no I/O}
            - {pkg: context, desc: the core does no I/O}
            - {pkg: math/rand, desc: the core is deterministic}
        config:
          files: ["**/internal/config/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/tillwire/tillwire/internal/core
          deny:
            - {pkg: github.com/tillwire/tillwire/internal, desc: "config imports only the core"}
        tracing:
          files: ["**/internal/tracing/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/tillwire/tillwire/internal/config
            - github.com/tillwire/tillwire/internal/tracing
          deny:
            - {pkg: github.com/tillwire/tillwire/internal, desc: "tracing imports only config"}
        store:
          files: ["**/internal/store/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/tillwire/tillwire/internal/core
            - github.com/tillwire/tillwire/internal/config
            - github.com/tillwire/tillwire/internal/store
          deny:
            - {pkg: github.com/tillwire/tillwire/internal, desc: "store, kafka and provider do not import each other"}
        kafka:
          files: ["**/internal/kafka/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/tillwire/tillwire/internal/core
            - github.com/tillwire/tillwire/internal/config
            - github.com/tillwire/tillwire/internal/kafka
          deny:
            - {pkg: github.com/tillwire/tillwire/internal, desc: "store, kafka and provider do not import each other"}
        provider:
          files: ["**/internal/provider/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/tillwire/tillwire/internal/core
            - github.com/tillwire/tillwire/internal/config
            - github.com/tillwire/tillwire/internal/provider
          deny:
            - {pkg: github.com/tillwire/tillwire/internal, desc: "store, kafka and provider do not import each other"}
        engine:
          files: ["**/internal/engine/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/tillwire/tillwire/internal/core
            - github.com/tillwire/tillwire/internal/store
            - github.com/tillwire/tillwire/internal/tracing$
          deny:
            - {pkg: github.com/tillwire/tillwire/internal, desc: "the engine knows neither Kafka nor a provider"}
        no-processor:
          files: ["**/internal/engine/*/*.go", "**/internal/identity/**", "**/internal/app/**", "**/internal/ingest/**", "!$test"]
          deny:
            - {pkg: github.com/tillwire/tillwire/internal/processor, desc: cmd/ingest must not link it}
            - {pkg: github.com/tillwire/tillwire/internal/admin, desc: cmd/ingest must not link it}
        no-ingest:
          files: ["**/internal/engine/*/*.go", "**/internal/identity/**", "**/internal/app/**", "**/internal/processor/**", "**/internal/admin/**", "!$test"]
          deny:
            - {pkg: github.com/tillwire/tillwire/internal/ingest, desc: only its command runs ingest}
        no-admin:
          files: ["**/internal/processor/*/*.go", "!$test"]
          deny:
            - {pkg: github.com/tillwire/tillwire/internal/admin, desc: admin is built on the parts of the processor}
        no-tools:
          files: ["**/internal/**", "!**/internal/tool/**", "!$test"]
          deny:
            - {pkg: github.com/tillwire/tillwire/internal/tool, desc: it is for cmd/tillwire}
        no-local-servers:
          files: ["**/internal/**", "**/cmd/**", "!**/internal/tool/dev/**", "!**/internal/local/**", "!$test"]
          deny:
            - {pkg: github.com/tillwire/tillwire/internal/local, desc: it is for tool/dev and tests}
        no-adapters:
          files: ["**/internal/**", "**/cmd/**", "!**/internal/provider/endpoint/**", "!**/*test/**", "!$test"]
          deny:
            - {pkg: github.com/tillwire/tillwire/internal/provider/adyen, desc: go through provider/endpoint}
            - {pkg: github.com/tillwire/tillwire/internal/provider/click, desc: go through provider/endpoint}
            - {pkg: github.com/tillwire/tillwire/internal/provider/generic, desc: go through provider/endpoint}
            - {pkg: github.com/tillwire/tillwire/internal/provider/mollie, desc: go through provider/endpoint}
            - {pkg: github.com/tillwire/tillwire/internal/provider/payme, desc: go through provider/endpoint}
            - {pkg: github.com/tillwire/tillwire/internal/provider/paypal, desc: go through provider/endpoint}
            - {pkg: github.com/tillwire/tillwire/internal/provider/razorpay, desc: go through provider/endpoint}
            - {pkg: github.com/tillwire/tillwire/internal/provider/square, desc: go through provider/endpoint}
            - {pkg: github.com/tillwire/tillwire/internal/provider/stripe, desc: go through provider/endpoint}
    forbidigo:
      analyze-types: true
      forbid:
        - {pattern: '^store\.Store\.(Transact|Read)$', msg: only the engine runs transactions on orders}
        - {pattern: '^time\.(Now|Since|Until)$', msg: the core reads no clock}
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      - {linters: [forbidigo], text: only the engine, path: ^internal/engine/run\.go$}
      - {linters: [forbidigo], text: reads no clock, path-except: ^internal/core/}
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
