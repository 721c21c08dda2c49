global:
  scrape_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  # By DNS, so that each replica is found, and a service that is not running is no target.
  - job_name: toolyard
    dns_sd_configs:
      - { names: [gateway, worker, node], type: A, port: 9090 }
