apiVersion: 1
datasources:
  - name: Prometheus (landwatch)
    uid: landwatch-prometheus
    type: prometheus
    access: proxy
    # The name that Prometheus has in compose.yaml.
    url: http://prometheus:9090
    isDefault: true
    editable: false
    jsonData:
      # The scrape interval.
      timeInterval: 15s
