# For `tillwire dev`, beside one of the example shops.
mode: test
endpoints:
  stripe: {provider: stripe, secrets: [{env: STRIPE_WEBHOOK_SECRET}]}
destinations:
  shop:
    url: http://127.0.0.1:8000/tillwire
    secrets: [{env: SHOP_SECRET}]
