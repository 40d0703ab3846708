apiVersion: v2
name: tillwire
description: Tillwire's ingest and processor, for an existing Kafka and PostgreSQL
type: application
version: 0.1.0
kubeVersion: ">=1.30.0-0" # for the preStop sleep action
