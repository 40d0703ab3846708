# The Prometheus of docker-compose.yml. In your own, keep the two jobs' names: the rules look for them.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [rules.yml]

# Each process must be scraped itself, never through a balancer. Compose's DNS has a record for each container.
scrape_configs:
  - job_name: tillwire-ingest
    dns_sd_configs: [{names: [ingest], type: A, port: 9180}]
  - job_name: tillwire-processor
    dns_sd_configs: [{names: [processor], type: A, port: 9180}]
