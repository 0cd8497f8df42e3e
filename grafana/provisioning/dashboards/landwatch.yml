apiVersion: 1
providers:
  - name: landwatch
    type: file
    disableDeletion: true
    allowUiUpdates: false
    options:
      # Where compose.yaml mounts grafana/dashboards.
      path: /etc/grafana/dashboards
