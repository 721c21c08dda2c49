apiVersion: 1
providers:
  - { name: Toolyard, type: file, options: { path: /etc/grafana/provisioning/dashboards } }
