# For a laptop that cannot be scraped. Beside `landwatch serve`, it runs Prometheus as an agent:
#   prometheus --agent --config.file=laptop-agent.yml --web.listen-address=127.0.0.1:9090
# (Prometheus 2 has --enable-feature=agent in place of --agent.) The central Prometheus holds the
# rules, and needs --web.enable-remote-write-receiver.
global:
  scrape_interval: 15s

scrape_configs:
  - job_name: landwatch
    static_configs:
      - targets: ["127.0.0.1:10418"]
        labels:
          # Give each laptop a name of its own, and never change it.
          instance: laptop-1
          # Nobody is paged when it goes quiet.
          may_sleep: "true"

remote_write:
  - url: https://prometheus.example.org/api/v1/write
    # Checked by the proxy in front of that Prometheus.
    authorization:
      credentials_file: remote-write-token
