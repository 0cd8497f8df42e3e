# The exporter decides when warnings page. The rules keep the page while it is away.
rule_files: [../landwatch.rules.yml]
evaluation_interval: 1m
tests:
  - name: a pile-up names its work, and ends when the exporter says so
    interval: 1m
    input_series:
      - {series: 'landwatch_build_info{job="landwatch", instance="a"}', values: 1x9}
      - {series: 'landwatch_work_piling_up{job="landwatch", instance="a", repo="r", team="web"}', values: 0x2 1x2 0x3}
      - {series: 'landwatch_finding_watched_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 2220+60x9}
      - {series: 'landwatch_finding_watched_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="y"}', values: 1620+60x9}
    promql_expr_test:
      - expr: &alerts group by (repo, team) (ALERTS{alertname="LandwatchWorkPilingUp"})
        eval_time: 2m
        exp_samples: []
      - {expr: *alerts, eval_time: 3m, exp_samples: [{labels: '{repo="r", team="web"}', value: 1}]}
      - {expr: *alerts, eval_time: 6m, exp_samples: []}
    alert_rule_test:
      - alertname: LandwatchWorkPilingUp
        eval_time: 3m
        exp_alerts:
          - exp_labels: {job: landwatch, instance: a, repo: r, team: web, service: landwatch, severity: critical}
            exp_annotations:
              summary: Work is piling up and not landing
              description: "2 late in r on a: x (left for 40m 0s), y (left for 30m 0s)"
              command: landwatch scan -- 'r'
              runbook_url: http://a/runbooks/LandwatchWorkPilingUp

  - name: neither page resolves while the exporter is away or has not scanned, and closing ends both
    interval: 1m
    input_series:
      - {series: 'landwatch_build_info{job="landwatch", instance="a"}', values: 1x2 stale _x96 1x20}
      - {series: 'landwatch_last_scan_success{job="landwatch", instance="a", repo="r"}', values: 1x2 stale _x96 0x9 1x10}
      - {series: 'landwatch_work_piling_up{job="landwatch", instance="a", repo="r"}', values: 1x2 stale _x96 0x20}
      - {series: 'landwatch_work_unattended{job="landwatch", instance="a", repo="r"}', values: 1x2 stale _x96 0x20}
      - {series: 'landwatch_finding_watched_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 14400x2 stale}
    promql_expr_test:
      - expr: &alerts count(ALERTS{alertname=~"LandwatchWork.*"}) / 2
        eval_time: 2m
        exp_samples: [{labels: '{}', value: 1}]
      - {expr: *alerts, eval_time: 99m, exp_samples: [{labels: '{}', value: 1}]}
      - {expr: *alerts, eval_time: 109m, exp_samples: [{labels: '{}', value: 1}]}
      - {expr: *alerts, eval_time: 110m, exp_samples: []}
    alert_rule_test:
      - alertname: LandwatchWorkUnattended
        eval_time: 50m
        exp_alerts:
          - exp_labels: {job: landwatch, instance: a, repo: r, service: landwatch, severity: critical}
            exp_annotations:
              summary: A warning has been left without landing or being closed
              description: Work is late in r on a
              command: landwatch scan -- 'r'
              runbook_url: http://a/runbooks/LandwatchWorkUnattended
