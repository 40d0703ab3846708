# Tillwire on one host, for trying it out: with a single broker, a lost disk loses acknowledged events.
# Secrets come from the environment or from .env; docs/operations/docker.md shows how to make them.
name: tillwire

x-tillwire: &tillwire
  build: .
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 90s # time to finish a batch and publish the outbox
  volumes:
    - ./deploy/tillwire.yaml:/etc/tillwire/tillwire.yaml:ro
  healthcheck:
    test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9180/readyz"]
    interval: 5s
    timeout: 3s
    retries: 5
    start_period: 30s

x-environment: &environment
  TILLWIRE_KAFKA_BROKERS: kafka:9092
  TILLWIRE_METRICS_ADDR: ":9180"
  TILLWIRE_SEAL_KEYS: ${TILLWIRE_SEAL_KEYS:?see docs/operations/docker.md}

services:
  ingest:
    <<: *tillwire
    command: [ingest]
    environment:
      <<: *environment
      STRIPE_WEBHOOK_SECRET: ${STRIPE_WEBHOOK_SECRET:?see docs/operations/docker.md}
      HMAC_WEBHOOK_SECRET: ${HMAC_WEBHOOK_SECRET:?see docs/operations/docker.md}
    ports:
      - 127.0.0.1:8080:8080
      - 127.0.0.1:9180:9180
    depends_on:
      kafka: {condition: service_healthy}

  processor:
    <<: *tillwire
    command: [processor]
    environment:
      <<: *environment
      TILLWIRE_DATABASE_URL: postgres://tillwire@postgres:5432/tillwire?sslmode=disable
      PGPASSWORD: ${POSTGRES_PASSWORD:?see docs/operations/docker.md} # apart from the URL, so that it needs no escaping
      TILLWIRE_ADMIN_ADDR: ":8081"
      TILLWIRE_ADMIN_TOKEN: ${TILLWIRE_ADMIN_TOKEN:?see docs/operations/docker.md}
    ports:
      - 127.0.0.1:8081:8081
      - 127.0.0.1:9181:9180
    depends_on:
      kafka: {condition: service_healthy}
      postgres: {condition: service_healthy}

  kafka:
    image: apache/kafka:4.1.0
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: INTERNAL://:9092,HOST://:19092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka:9092,HOST://127.0.0.1:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INTERNAL:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false" # Tillwire creates its topics, with the settings that it needs
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    ports:
      - 127.0.0.1:19092:19092
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:9092"]
      interval: 10s
      timeout: 10s
      retries: 6
      start_period: 30s

  postgres:
    image: postgres:17-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: tillwire
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see docs/operations/docker.md}
    ports:
      - 127.0.0.1:15432:5432
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the temporary server of the first start answers on the socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, tillwire]
      interval: 5s
      timeout: 3s
      retries: 10

  prometheus:
    image: prom/prometheus:v3.5.0
    profiles: [monitoring]
    restart: unless-stopped
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - ./deploy/prometheus:/etc/prometheus:ro
      - prometheus:/prometheus

  grafana:
    image: grafana/grafana:12.1.0
    profiles: [monitoring]
    restart: unless-stopped
    environment:
      # It can be read without signing in, as Prometheus can, and the default password opens nothing.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_AUTH_BASIC_ENABLED: "false"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/tillwire.json
    ports:
      - 127.0.0.1:3000:3000
    volumes:
      - ./deploy/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
    depends_on: [prometheus]

volumes:
  kafka:
  postgres:
  prometheus:
