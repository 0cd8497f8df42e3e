# One Prometheus for several hosts. Add this job to rules/prometheus.yml in place of its own
# `landwatch` job, or to your Prometheus. Each host runs:
#   landwatch serve --web.listen-address :10418 --web.bearer-token-file ~/.config/landwatch/token
scrape_configs:
  - job_name: landwatch
    scrape_interval: 15s
    authorization:
      credentials_file: landwatch-token
    static_configs:
      - targets: ["build-1.example.org:10418"]
        labels: {instance: build-1}
      # Nobody is paged when this one does not answer.
      - targets: ["desk-1.example.org:10418"]
        labels: {instance: desk-1, may_sleep: "true"}
