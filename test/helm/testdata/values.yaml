# Goes on top of deploy/helm/values.example.yaml. It has every way to name a secret, and every optional object.
secretKeyRefs:
  TILLWIRE_DATABASE_URL: {name: postgres, key: uri}
config:
  mode: test
  ingest: {max_body_bytes: 1000000} # Helm holds numbers as floats, which can print as 1e+06
  endpoints:
    stripe:
      secrets:
        - env: STRIPE_WEBHOOK_SECRET
        - {env: STRIPE_WEBHOOK_SECRET_OLD, not_after: 2126-01-31T00:00:00Z}
      api: {key_env: STRIPE_API_KEY, base_url: "http://127.0.0.1"}
    adyen:
      provider: adyen
      capture: automatic
      secrets: [{env: ADYEN_HMAC_KEY}]
      basic_auth: {username: tillwire, passwords: [{env: ADYEN_PASSWORD}]}
    payme:
      provider: payme
      secrets: [{env: PAYME_KEY}]
  destinations:
    shop: {url: "http://127.0.0.1", secrets: [{env: SHOP_SECRET}]}
processor:
  secretMounts: [admin-tls]
  env:
    TILLWIRE_ADMIN_TLS_CERT_FILE: /etc/tillwire-secrets/admin-tls/tls.crt
  secretEnv:
    TILLWIRE_ADMIN_TLS_KEY: {name: admin-tls, key: tls.key}
serviceMonitor: {enabled: true}
prometheusRule: {enabled: true}
