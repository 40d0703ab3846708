# The least that a live installation sets. tillwire/values.yaml lists every value.
image:
  repository: registry.example.com/tillwire # your own build of the Dockerfile
  tag: "1"
existingSecret: tillwire
kafka:
  brokers: [kafka-1.internal:9092, kafka-2.internal:9092]
config:
  endpoints:
    stripe:
      provider: stripe
      secrets: [{env: STRIPE_WEBHOOK_SECRET}]
  tokens:
    shop: {scopes: [register], secrets: [{env: SHOP_TOKEN}]}
ingress:
  enabled: true
  host: pay.example.com
  tlsSecret: pay-example-com
