# A whole Prometheus configuration for one host. For an existing Prometheus, take `rule_files` and
# the jobs that it lacks. The rules depend on the job names `landwatch` and `landwatch-relay`.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - "*.rules.yml"

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["127.0.0.1:9093"]

scrape_configs:
  # One target for each host. `instance` must never change: alerts stay open under the old one.
  - job_name: landwatch
    static_configs:
      - targets: ["127.0.0.1:10418"]

  # Without this job, failed notifications go unnoticed.
  - job_name: alertmanager
    static_configs:
      - targets: ["127.0.0.1:9093"]

  # Without this job, the heartbeat goes on when a rule cannot be evaluated.
  - job_name: prometheus
    static_configs:
      - targets: ["127.0.0.1:9090"]

  # If you run `landwatch relay`:
  # - job_name: landwatch-relay
  #   static_configs:
  #     - targets: ["127.0.0.1:10419"]
