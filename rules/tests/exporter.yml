# Faults of the exporter itself.
rule_files: [../landwatch.rules.yml]
evaluation_interval: 1m
tests:
  - name: first start, a slow first scan and a quick restart raise nothing
    interval: 1m
    input_series:
      - {series: 'up{job="landwatch", instance="a"}', values: 0 1x9 0 1x20}
      - {series: 'landwatch_build_info{job="landwatch", instance="a"}', values: _ 1x9 stale 1x20}
      - {series: 'landwatch_scan_interval_seconds{job="landwatch", instance="a"}', values: _ 60x9 stale 60x20}
      - {series: 'landwatch_last_scan_timestamp_seconds{job="landwatch", instance="a", repo="r"}', values: _ 0x2 240+60x6 stale 600 720+60x19}
    promql_expr_test:
      - expr: &alerts group by (alertname) (ALERTS{alertname!="Watchdog"})
        eval_time: 0m
        exp_samples: []
      - {expr: *alerts, eval_time: 1m, exp_samples: []}
      - {expr: *alerts, eval_time: 3m, exp_samples: []}
      - {expr: *alerts, eval_time: 11m, exp_samples: []}
      - {expr: *alerts, eval_time: 12m, exp_samples: []}
      - {expr: *alerts, eval_time: 30m, exp_samples: []}

  - name: a killed exporter pages once, not for each repository, until it has been back for a while
    interval: 1m
    input_series:
      - {series: 'up{job="landwatch", instance="a"}', values: 1x4 0x14 1x10}
      - {series: 'landwatch_build_info{job="landwatch", instance="a"}', values: 1x4 stale _x14 1x10}
      - {series: 'landwatch_scan_interval_seconds{job="landwatch", instance="a"}', values: 60x4 stale _x14 60x10}
      - {series: 'landwatch_last_scan_timestamp_seconds{job="landwatch", instance="a", repo="r"}', values: 0+60x4 stale _x14 1200+60x10}
    promql_expr_test:
      - expr: &alerts group by (alertname) (ALERTS{alertname!="Watchdog"})
        eval_time: 6m
        exp_samples: []
      - {expr: *alerts, eval_time: 7m, exp_samples: [{labels: '{alertname="LandwatchExporterDown"}', value: 1}]}
      - {expr: *alerts, eval_time: 19m, exp_samples: [{labels: '{alertname="LandwatchExporterDown"}', value: 1}]}
      - {expr: *alerts, eval_time: 20m, exp_samples: [{labels: '{alertname="LandwatchExporterDown"}', value: 1}]}
      - {expr: *alerts, eval_time: 23m, exp_samples: []}

  - name: one of two exporters leaves service discovery
    interval: 1m
    input_series:
      - {series: 'up{job="landwatch", instance="a"}', values: 1x2 stale}
      - {series: 'landwatch_build_info{job="landwatch", instance="a"}', values: 1x2 stale}
      - {series: 'up{job="landwatch", instance="b"}', values: 1x200}
      - {series: 'landwatch_build_info{job="landwatch", instance="b"}', values: 1x200}
    promql_expr_test:
      - expr: &alerts group by (instance) (ALERTS{alertname="LandwatchExporterDown"})
        eval_time: 4m
        exp_samples: []
      - {expr: *alerts, eval_time: 5m, exp_samples: [{labels: '{instance="a"}', value: 1}]}
      - {expr: *alerts, eval_time: 200m, exp_samples: [{labels: '{instance="a"}', value: 1}]}

  - name: a crash loop adds up, and does not flap
    interval: 1m
    input_series:
      - {series: 'up{job="landwatch", instance="a"}', values: 0 1 0 1 0 1 0 1 0 1}
      - {series: 'landwatch_build_info{job="landwatch", instance="a"}', values: _ 1 stale 1 stale 1 stale 1 stale 1}
    promql_expr_test:
      - expr: &alerts group by (instance) (ALERTS{alertname="LandwatchExporterDown"})
        eval_time: 2m
        exp_samples: []
      - {expr: *alerts, eval_time: 4m, exp_samples: [{labels: '{instance="a"}', value: 1}]}
      - {expr: *alerts, eval_time: 5m, exp_samples: [{labels: '{instance="a"}', value: 1}]}
      - {expr: *alerts, eval_time: 9m, exp_samples: [{labels: '{instance="a"}', value: 1}]}

  - name: another program answers on the exporter's port
    interval: 1m
    input_series:
      - {series: 'up{job="landwatch", instance="a"}', values: 1x5}
    promql_expr_test:
      - expr: &alerts group by (instance) (ALERTS{alertname="LandwatchExporterDown"})
        eval_time: 1m
        exp_samples: []
      - {expr: *alerts, eval_time: 2m, exp_samples: [{labels: '{instance="a"}', value: 1}]}

  - name: nothing is scraped at all
    interval: 1m
    input_series:
      - {series: 'up{job="other"}', values: 1x5}
    promql_expr_test:
      - expr: &alerts group by (alertname) (ALERTS{alertname="LandwatchExporterDown"})
        eval_time: 1m
        exp_samples: []
      - {expr: *alerts, eval_time: 2m, exp_samples: [{labels: '{alertname="LandwatchExporterDown"}', value: 1}]}

  - name: a host that may sleep does not page
    interval: 1m
    input_series:
      - {series: 'landwatch_build_info{job="landwatch", instance="a", may_sleep="true"}', values: 1x2 stale}
    promql_expr_test:
      - expr: &alerts group by (alertname) (ALERTS{severity="critical"})
        eval_time: 100m
        exp_samples: []

  - name: a laptop that remote-writes just stops sending, and scans a minute after it wakes
    interval: 1m
    input_series:
      - {series: 'landwatch_build_info{job="landwatch", instance="a", may_sleep="true"}', values: 1x5 _x30 1x10}
      - {series: 'landwatch_scan_interval_seconds{job="landwatch", instance="a"}', values: 60x5 _x30 60x10}
      - {series: 'landwatch_last_scan_timestamp_seconds{job="landwatch", instance="a", repo="r"}', values: 0+60x5 _x30 300 300 2280+60x8}
    promql_expr_test:
      - expr: &alerts group by (alertname) (ALERTS{severity="critical"})
        eval_time: 10m
        exp_samples: []
      - {expr: *alerts, eval_time: 30m, exp_samples: []}
      - {expr: *alerts, eval_time: 36m, exp_samples: []}
      - {expr: *alerts, eval_time: 37m, exp_samples: []}
      - {expr: *alerts, eval_time: 46m, exp_samples: []}

  - name: one repository of one host goes stale, and stays so when its exporter dies
    interval: 1m
    input_series:
      - {series: 'landwatch_build_info{job="landwatch", instance="a"}', values: 1x14 stale}
      - {series: 'landwatch_scan_interval_seconds{job="landwatch", instance="a"}', values: 60x14 stale}
      - {series: 'landwatch_last_scan_timestamp_seconds{job="landwatch", instance="a", repo="hung", team="web"}', values: 0+60x4 240x9 stale}
      - {series: 'landwatch_last_scan_timestamp_seconds{job="landwatch", instance="a", repo="fine"}', values: 0+60x14 stale}
      - {series: 'landwatch_build_info{job="landwatch", instance="b"}', values: 1x120}
      - {series: 'landwatch_scan_interval_seconds{job="landwatch", instance="b"}', values: 60x120}
      - {series: 'landwatch_last_scan_timestamp_seconds{job="landwatch", instance="b", repo="hung"}', values: 0+60x120}
    promql_expr_test:
      - expr: &alerts group by (instance, repo, team) (ALERTS{alertname="LandwatchScanStale"})
        eval_time: 10m
        exp_samples: []
      - {expr: *alerts, eval_time: 11m, exp_samples: [{labels: '{instance="a", repo="hung", team="web"}', value: 1}]}
      - {expr: *alerts, eval_time: 120m, exp_samples: [{labels: '{instance="a", repo="hung", team="web"}', value: 1}]}
    alert_rule_test:
      - alertname: LandwatchScanStale
        eval_time: 11m
        exp_alerts:
          - exp_labels: &labels {job: landwatch, instance: a, repo: hung, team: web, service: landwatch, severity: critical}
            exp_annotations:
              summary: Scans have stopped completing
              description: No scan of hung on a has completed for 7m 0s
              command: landwatch doctor
              runbook_url: http://a/runbooks/LandwatchScanStale
      - alertname: LandwatchScanStale
        eval_time: 120m
        exp_alerts:
          - exp_labels: *labels
            exp_annotations:
              summary: Scans have stopped completing
              description: No scan of hung on a has completed for over 8m 0s
              command: landwatch doctor
              runbook_url: http://a/runbooks/LandwatchScanStale

  - name: a scan that never completes is stale, until one does
    interval: 1m
    input_series:
      - {series: 'landwatch_build_info{job="landwatch", instance="a"}', values: 1x12}
      - {series: 'landwatch_scan_interval_seconds{job="landwatch", instance="a"}', values: 60x12}
      - {series: 'landwatch_last_scan_timestamp_seconds{job="landwatch", instance="a", repo="r"}', values: 0x9 600+60x2}
    promql_expr_test:
      - expr: &alerts group by (instance) (ALERTS{alertname="LandwatchScanStale"})
        eval_time: 6m
        exp_samples: []
      - {expr: *alerts, eval_time: 7m, exp_samples: [{labels: '{instance="a"}', value: 1}]}
      - {expr: *alerts, eval_time: 10m, exp_samples: []}

  - name: a long interval is not stale between its scans
    interval: 1m
    input_series:
      - {series: 'landwatch_build_info{job="landwatch", instance="a"}', values: 1x70}
      - {series: 'landwatch_scan_interval_seconds{job="landwatch", instance="a"}', values: 3600x70}
      - {series: 'landwatch_last_scan_timestamp_seconds{job="landwatch", instance="a", repo="r"}', values: 0x61 3700x8}
    promql_expr_test:
      - expr: &alerts group by (instance) (ALERTS{alertname="LandwatchScanStale"})
        eval_time: 61m
        exp_samples: []

  - name: an exporter with no repository is stale
    interval: 1m
    input_series:
      - {series: 'landwatch_build_info{job="landwatch", instance="a"}', values: 1x6}
      - {series: 'landwatch_scan_interval_seconds{job="landwatch", instance="a"}', values: 60x6}
    promql_expr_test:
      - expr: &alerts group by (instance) (ALERTS{alertname="LandwatchScanStale"})
        eval_time: 4m
        exp_samples: []
      - {expr: *alerts, eval_time: 5m, exp_samples: [{labels: '{instance="a"}', value: 1}]}

  - name: a stalled drill fires with no wait, and resolves when it leaves
    interval: 1m
    input_series:
      - {series: 'landwatch_build_info{job="landwatch", instance="a"}', values: 1x12}
      - {series: 'landwatch_scan_interval_seconds{job="landwatch", instance="a"}', values: 60x12}
      - {series: 'landwatch_last_scan_timestamp_seconds{job="landwatch", instance="a", repo="r"}', values: 0+60x12}
      - {series: 'landwatch_last_scan_timestamp_seconds{job="landwatch", instance="a", repo="landwatch-drill-stall-1"}', values: _x3 0 240x3 stale}
      - {series: 'landwatch_last_scan_success{job="landwatch", instance="a", repo="landwatch-drill-stall-1"}', values: _x3 0 1 0x2 stale}
    promql_expr_test:
      - expr: &alerts group by (instance) (ALERTS{alertname="LandwatchScanStale"})
        eval_time: 3m
        exp_samples: []
      - {expr: *alerts, eval_time: 5m, exp_samples: []}
      - {expr: *alerts, eval_time: 6m, exp_samples: [{labels: '{instance="a"}', value: 1}]}
      - {expr: *alerts, eval_time: 8m, exp_samples: []}

  - name: a check that misses its fault twice pages, and a restart does not resolve it
    interval: 1m
    input_series:
      - {series: 'landwatch_build_info{job="landwatch", instance="a"}', values: 1x12}
      - {series: 'landwatch_self_test_timestamp_seconds{job="landwatch", instance="a"}', values: 60x5 0 420x5}
      - {series: 'landwatch_self_test_success{job="landwatch", instance="a", check="lost_work"}', values: 0x5 stale 0 1x4}
      - {series: 'landwatch_self_test_success{job="landwatch", instance="a", check="old_stash"}', values: 0x1 1x3 stale 1x5}
    promql_expr_test:
      - expr: &alerts group by (check) (ALERTS{alertname="LandwatchSelfTestFailing"})
        eval_time: 2m
        exp_samples: []
      - {expr: *alerts, eval_time: 3m, exp_samples: [{labels: '{check="lost_work"}', value: 1}]}
      - {expr: *alerts, eval_time: 6m, exp_samples: [{labels: '{check="lost_work"}', value: 1}]}
      - {expr: *alerts, eval_time: 8m, exp_samples: []}

  - name: the self-test stops running on a, never runs on b, and is hourly on c
    interval: 1m
    input_series:
      - {series: 'landwatch_build_info{job="landwatch", instance="a"}', values: 1x140}
      - {series: 'landwatch_self_test_timestamp_seconds{job="landwatch", instance="a"}', values: 0x140}
      - {series: 'landwatch_build_info{job="landwatch", instance="b"}', values: 1x140}
      - {series: 'landwatch_self_test_timestamp_seconds{job="landwatch", instance="b"}', values: '-1000000x140'}
      - {series: 'landwatch_build_info{job="landwatch", instance="c"}', values: 1x140}
      - {series: 'landwatch_self_test_timestamp_seconds{job="landwatch", instance="c"}', values: 0x61 3700x61 7400x20}
    promql_expr_test:
      - expr: &alerts group by (instance) (ALERTS{alertname="LandwatchSelfTestFailing"})
        eval_time: 74m
        exp_samples: []
      - {expr: *alerts, eval_time: 75m, exp_samples: [{labels: '{instance="b"}', value: 1}]}
      - expr: *alerts
        eval_time: 135m
        exp_samples:
          - {labels: '{instance="a"}', value: 1}
          - {labels: '{instance="b"}', value: 1}

  - name: the lesser faults fire while they last, and are held while the exporter is away
    interval: 1m
    input_series:
      - {series: 'landwatch_build_info{job="landwatch", instance="a"}', values: 1x24 stale _x4 1x5}
      - {series: 'landwatch_last_fetch_success{job="landwatch", instance="a", repo="r"}', values: 1x4 0x19 stale _x4 1x5}
      - {series: 'landwatch_state_healthy{job="landwatch", instance="a"}', values: 1x4 0x19 stale _x4 1x5}
      - {series: 'landwatch_config_last_reload_successful{job="landwatch", instance="a"}', values: 1x4 0x19 stale _x4 1x5}
      - {series: 'landwatch_cap_reached{job="landwatch", instance="a", repo="r", cap="findings"}', values: 0x4 1x19 stale _x4 0x5}
      - {series: 'landwatch_ledger_skipped_lines{job="landwatch", instance="a", repo="r"}', values: 0x4 2x19 stale _x4 0x5}
    promql_expr_test:
      - expr: &alerts group by (alertname, severity) (ALERTS{severity=~"warning|info"})
        eval_time: 4m
        exp_samples: []
      - expr: *alerts
        eval_time: 19m
        exp_samples:
          - {labels: '{alertname="LandwatchStateFailing", severity="warning"}', value: 1}
          - {labels: '{alertname="LandwatchConfigReloadFailing", severity="warning"}', value: 1}
          - {labels: '{alertname="LandwatchCapReached", severity="info"}', value: 1}
          - {labels: '{alertname="LandwatchLedgerLinesSkipped", severity="info"}', value: 1}
      - expr: *alerts
        eval_time: 29m
        exp_samples:
          - {labels: '{alertname="LandwatchStateFailing", severity="warning"}', value: 1}
          - {labels: '{alertname="LandwatchConfigReloadFailing", severity="warning"}', value: 1}
          - {labels: '{alertname="LandwatchCapReached", severity="info"}', value: 1}
          - {labels: '{alertname="LandwatchLedgerLinesSkipped", severity="info"}', value: 1}
          - {labels: '{alertname="LandwatchFetchFailing", severity="warning"}', value: 1}
      - {expr: *alerts, eval_time: 33m, exp_samples: []}

  - name: a jump of the clock, which is a fault for four minutes, raises nothing
    interval: 1m
    input_series:
      - {series: 'landwatch_build_info{job="landwatch", instance="a"}', values: 1x12}
      - {series: 'landwatch_state_healthy{job="landwatch", instance="a"}', values: 1x2 0x4 1x4}
    promql_expr_test:
      - expr: last_over_time(ALERTS{alertname="LandwatchStateFailing"}[1h])
        eval_time: 12m
        exp_samples: []

  - name: a forge that fails for 15 minutes warns, until a poll has worked
    interval: 1m
    input_series:
      - {series: 'landwatch_build_info{job="landwatch", instance="a"}', values: 1x30}
      - {series: 'landwatch_last_forge_timestamp_seconds{job="landwatch", instance="a", repo="r"}', values: 0x30}
      - {series: 'landwatch_last_forge_success{job="landwatch", instance="a", repo="r"}', values: 1 0x19 stale _x4 1x4}
    promql_expr_test:
      - expr: &alerts group by (repo, severity) (ALERTS{alertname="LandwatchForgeFailing"})
        eval_time: 15m
        exp_samples: []
      - {expr: *alerts, eval_time: 16m, exp_samples: [{labels: '{repo="r", severity="warning"}', value: 1}]}
      - {expr: *alerts, eval_time: 25m, exp_samples: [{labels: '{repo="r", severity="warning"}', value: 1}]}
      - {expr: *alerts, eval_time: 26m, exp_samples: []}
