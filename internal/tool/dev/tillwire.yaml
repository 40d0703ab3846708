# The config of `tillwire dev`. Edit it and start again.
mode: test
orders:
  unknown: hold # or create: an unregistered order is made from its first payment
kafka:
  partitions: 4
endpoints:
  stripe:
    provider: stripe
    secrets: [{env: STRIPE_WEBHOOK_SECRET}]
  hmac:
    provider: hmac
    secrets: [{env: HMAC_WEBHOOK_SECRET}]
  standard:
    provider: standard
    secrets: [{env: STANDARD_WEBHOOK_SECRET}]
  payme:
    provider: payme
    secrets: [{env: PAYME_KEY}]
  click:
    provider: click
    service_id: 1234
    secrets: [{env: CLICK_SECRET}]
  adyen:
    provider: adyen
    capture: automatic # or manual
    secrets: [{env: ADYEN_HMAC_KEY}]
  razorpay:
    provider: razorpay
    secrets: [{env: RAZORPAY_WEBHOOK_SECRET}]
  paypal:
    provider: paypal
    webhook_id: DEV
    certificate_file: paypal-test-key.pem # made up, so that `tillwire send` can sign
  square:
    provider: square
    url: http://127.0.0.1:8080/webhooks/square
    secrets: [{env: SQUARE_SIGNATURE_KEY}]
  mollie:
    provider: mollie
    secrets: [{env: MOLLIE_WEBHOOK_SECRET}]
