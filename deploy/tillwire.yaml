# The config of docker-compose.yml. docs/reference/configuration.md lists every key.
mode: test
endpoints:
  stripe:
    provider: stripe
    secrets: [{env: STRIPE_WEBHOOK_SECRET}]
  hmac:
    provider: hmac
    secrets: [{env: HMAC_WEBHOOK_SECRET}]
