apiVersion: 1
providers:
  - name: Tillwire
    type: file
    options: {path: /etc/grafana/dashboards}
