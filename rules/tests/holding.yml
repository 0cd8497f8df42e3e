# A late finding is never falsely resolved, and a resolved one never comes back.
rule_files: [../landwatch.rules.yml]
evaluation_interval: 1m
tests:
  - name: it is held for as long as the exporter is gone, and resolves once a scan says so
    interval: 1m
    input_series:
      - {series: 'landwatch_build_info{job="landwatch", instance="a"}', values: 1x2 stale _x196 1x10}
      - {series: 'landwatch_last_scan_success{job="landwatch", instance="a", repo="r"}', values: 1x2 stale _x196 0x2 1x7}
      - {series: 'landwatch_finding_age_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 7200x2 stale}
      - {series: 'landwatch_finding_limit_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 3600x2 stale}
    promql_expr_test:
      - expr: &alerts group by (subject) (ALERTS{alertname="LandwatchUnmergedBranch"})
        eval_time: 2m
        exp_samples:
          - {labels: '{subject="x"}', value: 1}
      - {expr: *alerts, eval_time: 4m, exp_samples: [{labels: '{subject="x"}', value: 1}]}
      - {expr: *alerts, eval_time: 190m, exp_samples: [{labels: '{subject="x"}', value: 1}]}
      - {expr: *alerts, eval_time: 202m, exp_samples: [{labels: '{subject="x"}', value: 1}]}
      - {expr: *alerts, eval_time: 203m, exp_samples: []}

  - name: one that had resolved does not come back when the exporter dies
    interval: 1m
    input_series:
      - {series: 'landwatch_build_info{job="landwatch", instance="a"}', values: 1x5 stale}
      - {series: 'landwatch_finding_age_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 7200x2 stale}
      - {series: 'landwatch_finding_limit_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 3600x2 stale}
    promql_expr_test:
      - expr: &alerts group by (subject) (ALERTS{alertname="LandwatchUnmergedBranch"})
        eval_time: 2m
        exp_samples:
          - {labels: '{subject="x"}', value: 1}
      - {expr: *alerts, eval_time: 3m, exp_samples: []}
      - {expr: *alerts, eval_time: 7m, exp_samples: []}
      - {expr: *alerts, eval_time: 30m, exp_samples: []}

  - name: one that vanished with no stale marker resolves, also across an upgrade
    interval: 1m
    input_series:
      - {series: 'landwatch_build_info{job="landwatch", instance="a", version="1"}', values: 1x2}
      - {series: 'landwatch_build_info{job="landwatch", instance="a", version="2"}', values: _x3 1x5}
      - {series: 'landwatch_finding_age_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 7200x2}
      - {series: 'landwatch_finding_limit_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 3600x2}
    promql_expr_test:
      - expr: &alerts group by (subject) (ALERTS{alertname="LandwatchUnmergedBranch"})
        eval_time: 2m
        exp_samples:
          - {labels: '{subject="x"}', value: 1}
      - {expr: *alerts, eval_time: 3m, exp_samples: []}

  - name: retiring a host clears its alerts and no other host's
    interval: 1m
    input_series:
      - {series: 'landwatch_build_info{job="landwatch", instance="a"}', values: 1x2 stale}
      - {series: 'landwatch_build_info{job="landwatch", instance="b"}', values: 1x2 stale}
      - {series: 'landwatch_finding_age_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 7200x2 stale}
      - {series: 'landwatch_finding_limit_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 3600x2 stale}
      - {series: 'landwatch_finding_age_seconds{job="landwatch", instance="b", repo="r", check="unmerged_branch", subject="x"}', values: 7200x2 stale}
      - {series: 'landwatch_finding_limit_seconds{job="landwatch", instance="b", repo="r", check="unmerged_branch", subject="x"}', values: 3600x2 stale}
      - {series: 'landwatch:retired{instance="a"}', values: _x10 1x70}
    promql_expr_test:
      - expr: &alerts group by (alertname, instance) (ALERTS{alertname!="Watchdog"})
        eval_time: 9m
        exp_samples:
          - {labels: '{alertname="LandwatchUnmergedBranch", instance="a"}', value: 1}
          - {labels: '{alertname="LandwatchUnmergedBranch", instance="b"}', value: 1}
          - {labels: '{alertname="LandwatchExporterDown", instance="a"}', value: 1}
          - {labels: '{alertname="LandwatchExporterDown", instance="b"}', value: 1}
      - expr: *alerts
        eval_time: 12m
        exp_samples:
          - {labels: '{alertname="LandwatchUnmergedBranch", instance="b"}', value: 1}
          - {labels: '{alertname="LandwatchExporterDown", instance="b"}', value: 1}
      - expr: *alerts
        eval_time: 120m
        exp_samples:
          - {labels: '{alertname="LandwatchUnmergedBranch", instance="b"}', value: 1}
          - {labels: '{alertname="LandwatchExporterDown", instance="b"}', value: 1}

  - name: after a sleep, what went late during it waits for a fresh scan, and the rest still fires
    interval: 1m
    input_series:
      - {series: 'landwatch:evaluation_gap_seconds{during="the sleep"}', values: 28800 stale}
      - {series: 'landwatch_build_info{job="landwatch", instance="a"}', values: 1x10}
      - {series: 'landwatch_finding_age_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 36000+60x10}
      - {series: 'landwatch_finding_limit_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 3600x10}
      - {series: 'landwatch_finding_age_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="rescanned"}', values: 28900 stale}
      - {series: 'landwatch_finding_limit_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="rescanned"}', values: 3600 stale}
      - {series: 'landwatch_finding_age_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="stuck"}', values: 28900+60x10}
      - {series: 'landwatch_finding_limit_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="stuck"}', values: 3600x10}
    promql_expr_test:
      - expr: &alerts group by (subject) (ALERTS{alertname="LandwatchUnmergedBranch"})
        eval_time: 0m
        exp_samples:
          - {labels: '{subject="x"}', value: 1}
      - {expr: *alerts, eval_time: 2m, exp_samples: [{labels: '{subject="x"}', value: 1}]}
      - expr: *alerts
        eval_time: 5m
        exp_samples:
          - {labels: '{subject="x"}', value: 1}
          - {labels: '{subject="stuck"}', value: 1}

  - name: one that was already late is not resolved by a sleep, before the next scrape
    interval: 1m
    input_series:
      - {series: 'landwatch:evaluation_gap_seconds{during="the sleep"}', values: _x2 240 stale}
      - {series: 'landwatch_build_info{job="landwatch", instance="a"}', values: 1x5}
      - {series: 'landwatch_finding_age_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 3610x5}
      - {series: 'landwatch_finding_limit_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 3600x5}
    promql_expr_test:
      - expr: landwatch:slept_seconds
        eval_time: 3m
        exp_samples: [{labels: 'landwatch:slept_seconds', value: 240}]
      - expr: group by (subject) (ALERTS{alertname="LandwatchUnmergedBranch"})
        eval_time: 3m
        exp_samples: [{labels: '{subject="x"}', value: 1}]
