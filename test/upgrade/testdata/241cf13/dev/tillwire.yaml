# Nothing may depend on when a test runs. So each time limit is either a century, or over before the recording ends.
mode: test
kafka: {partitions: 4, retention: 36500d} # the database's retention follows
reconcile: {interval: 200ms, stuck_after: 2s, give_up_after: 8s}
endpoints:
  stripe:
    provider: stripe
    secrets: [{env: STRIPE_WEBHOOK_SECRET}]
    tolerance: 36500d
  stripe-confirmed:
    provider: stripe
    source: stripe-confirmed
    secrets: [{env: STRIPE_WEBHOOK_SECRET}]
    tolerance: 36500d
    confirm: true
    api:
      key_env: STRIPE_API_KEY
      base_url: http://127.0.0.1:44819
      rate: 100
  hmac:
    provider: hmac
    secrets: [{env: HMAC_WEBHOOK_SECRET}]
    tolerance: 36500d
  standard:
    provider: standard
    secrets: [{env: STANDARD_WEBHOOK_SECRET}]
    tolerance: 36500d
  razorpay:
    provider: razorpay
    secrets: [{env: RAZORPAY_WEBHOOK_SECRET}]
  adyen:
    provider: adyen
    capture: automatic
    secrets: [{env: ADYEN_HMAC_KEY}]
  adyen-manual:
    provider: adyen
    capture: manual
    immediate_methods: [ideal]
    secrets: [{env: ADYEN_HMAC_KEY}]
    basic_auth: {username: tillwire, passwords: [{env: ADYEN_PASSWORD}]}
  payme:
    provider: payme
    secrets: [{env: PAYME_KEY}]
  click:
    provider: click
    service_id: 1234
    reservation: 1s
    secrets: [{env: CLICK_SECRET}]
