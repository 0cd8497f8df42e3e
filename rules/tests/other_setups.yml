# Other people's set-ups: few of the series, a slow scrape and a slow evaluation, or a text file.
rule_files: [../landwatch.rules.yml]
evaluation_interval: 5m
tests:
  - name: a healthy exporter raises nothing, and a blind check pages until it is mended
    interval: 5m
    input_series:
      - {series: 'landwatch_build_info{job="landwatch", instance="a"}', values: 1x60}
      - {series: 'landwatch_scan_interval_seconds{job="landwatch", instance="a"}', values: 300x60}
      - {series: 'landwatch_last_scan_success{job="landwatch", instance="a", repo="r"}', values: 1x60}
      - {series: 'landwatch_last_scan_timestamp_seconds{job="landwatch", instance="a", repo="r"}', values: 0+300x60}
      - {series: 'landwatch_self_test_success{job="landwatch", instance="a", check="lost_work"}', values: 1x40 0x2 1x16}
    promql_expr_test:
      - expr: &alerts group by (alertname) (ALERTS{alertname!="Watchdog"})
        eval_time: 200m
        exp_samples: []
      - expr: *alerts
        eval_time: 210m
        exp_samples:
          - {labels: '{alertname="LandwatchSelfTestFailing"}', value: 1}
      - expr: *alerts
        eval_time: 220m
        exp_samples: []

  - name: work is late once past its limit, and escalates when the exporter says so
    interval: 5m
    input_series:
      - {series: 'landwatch_build_info{job="landwatch", instance="a"}', values: 1x60}
      - {series: 'landwatch_scan_interval_seconds{job="landwatch", instance="a"}', values: 300x60}
      - {series: 'landwatch_last_scan_success{job="landwatch", instance="a", repo="r"}', values: 1x60}
      - {series: 'landwatch_last_scan_timestamp_seconds{job="landwatch", instance="a", repo="r"}', values: 0+300x60}
      - {series: 'landwatch_finding_age_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 3600+300x60}
      - {series: 'landwatch_finding_limit_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 3600x60}
      - {series: 'landwatch_finding_watched_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: _ 0+300x59}
      - {series: 'landwatch_work_piling_up{job="landwatch", instance="a", repo="r"}', values: 0x6 1x53}
      - {series: 'landwatch_work_unattended{job="landwatch", instance="a", repo="r"}', values: 0x48 1x11}
    promql_expr_test:
      - expr: *alerts
        eval_time: 0m
        exp_samples: []
      - expr: *alerts
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="LandwatchUnmergedBranch"}', value: 1}
      - expr: *alerts
        eval_time: 35m
        exp_samples:
          - {labels: '{alertname="LandwatchUnmergedBranch"}', value: 1}
          - {labels: '{alertname="LandwatchWorkPilingUp"}', value: 1}
      - expr: *alerts
        eval_time: 245m
        exp_samples:
          - {labels: '{alertname="LandwatchUnmergedBranch"}', value: 1}
          - {labels: '{alertname="LandwatchWorkPilingUp"}', value: 1}
          - {labels: '{alertname="LandwatchWorkUnattended"}', value: 1}

  - name: a limit of 0 is passed at once
    interval: 5m
    input_series:
      - {series: 'landwatch_build_info{job="landwatch", instance="a"}', values: 1x60}
      - {series: 'landwatch_scan_interval_seconds{job="landwatch", instance="a"}', values: 300x60}
      - {series: 'landwatch_last_scan_success{job="landwatch", instance="a", repo="r"}', values: 1x60}
      - {series: 'landwatch_last_scan_timestamp_seconds{job="landwatch", instance="a", repo="r"}', values: 0+300x60}
      - {series: 'landwatch_finding_age_seconds{job="landwatch", instance="a", repo="r", check="runaway_task", subject="x"}', values: 0x60}
      - {series: 'landwatch_finding_limit_seconds{job="landwatch", instance="a", repo="r", check="runaway_task", subject="x"}', values: 0x60}
    promql_expr_test:
      - expr: *alerts
        eval_time: 0m
        exp_samples:
          - {labels: '{alertname="LandwatchRunawayTask"}', value: 1}

  - name: a text file under node_exporter's job alerts, and goes stale when cron stops
    interval: 5m
    input_series:
      - {series: 'landwatch_build_info{job="node", instance="a"}', values: 1x30}
      - {series: 'landwatch_scan_interval_seconds{job="node", instance="a"}', values: 300x30}
      - {series: 'landwatch_last_scan_success{job="node", instance="a", repo="r"}', values: 1x30}
      - {series: 'landwatch_last_scan_timestamp_seconds{job="node", instance="a", repo="r"}', values: 0+300x20 6000x9}
      - {series: 'landwatch_finding_age_seconds{job="node", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 7200x30}
      - {series: 'landwatch_finding_limit_seconds{job="node", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 3600x30}
    promql_expr_test:
      - expr: *alerts
        eval_time: 100m
        exp_samples:
          - {labels: '{alertname="LandwatchUnmergedBranch"}', value: 1}
      - expr: *alerts
        eval_time: 115m
        exp_samples:
          - {labels: '{alertname="LandwatchUnmergedBranch"}', value: 1}
          - {labels: '{alertname="LandwatchScanStale"}', value: 1}
