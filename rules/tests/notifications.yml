# The heartbeat stops exactly while alerts cannot be delivered.
rule_files: [../landwatch.rules.yml]
evaluation_interval: 1m
tests:
  - name: pagerduty refuses a message
    interval: 1m
    input_series:
      - {series: 'alertmanager_notifications_failed_total{integration="pagerduty"}', values: 0x4 1x30}
    promql_expr_test:
      - expr: &alerts group by (alertname, integration) (ALERTS{alertname=~"Watchdog|LandwatchNotificationsFailing"})
        eval_time: 4m
        exp_samples:
          - {labels: '{alertname="Watchdog"}', value: 1}
      - {expr: *alerts, eval_time: 6m, exp_samples: [{labels: '{alertname="LandwatchNotificationsFailing", integration="pagerduty"}', value: 1}]}
      - {expr: *alerts, eval_time: 18m, exp_samples: [{labels: '{alertname="LandwatchNotificationsFailing", integration="pagerduty"}', value: 1}]}
      - {expr: *alerts, eval_time: 21m, exp_samples: [{labels: '{alertname="Watchdog"}', value: 1}]}

  - name: slack says "slow down" to three messages at once, and takes them at the next attempt
    interval: 1m
    input_series:
      - {series: 'alertmanager_notifications_failed_total{integration="slack"}', values: 0x4 3x30}
    promql_expr_test:
      - expr: max_over_time(ALERTS{alertname="LandwatchNotificationsFailing"}[30m])
        eval_time: 30m
        exp_samples: []
      - expr: sum(count_over_time(ALERTS{alertname="Watchdog"}[25m30s]))
        eval_time: 30m
        exp_samples: [{value: 26}]

  - name: slack refuses every attempt, five minutes apart, and is then mended
    interval: 1m
    input_series:
      - {series: 'alertmanager_notifications_failed_total{integration="slack"}', values: 0x4 1x4 2x4 3x4 4x4 5x30}
    promql_expr_test:
      - expr: &alerts group by (alertname, integration) (ALERTS{alertname=~"Watchdog|LandwatchNotificationsFailing"})
        eval_time: 4m
        exp_samples:
          - {labels: '{alertname="Watchdog"}', value: 1}
      - {expr: *alerts, eval_time: 13m, exp_samples: [{labels: '{alertname="LandwatchNotificationsFailing", integration="slack"}', value: 1}]}
      - {expr: 'sum(count_over_time(ALERTS{alertname="LandwatchNotificationsFailing"}[17m30s]))', eval_time: 30m, exp_samples: [{value: 18}]}
      - {expr: *alerts, eval_time: 33m, exp_samples: [{labels: '{alertname="Watchdog"}', value: 1}]}

  - name: a failed heartbeat does not withhold the next ones
    interval: 1m
    input_series:
      - {series: 'alertmanager_notifications_failed_total{integration="webhook"}', values: 0+1x10}
    promql_expr_test:
      - expr: &alerts group by (alertname, integration) (ALERTS{alertname=~"Watchdog|LandwatchNotificationsFailing"})
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="Watchdog"}', value: 1}

  - name: the relay cannot deliver to one destination, and another had a blip
    interval: 1m
    input_series:
      - {series: 'landwatch_relay_last_delivery_success{destination="feishu"}', values: 1x2 0x4 1x2}
      - {series: 'landwatch_relay_last_delivery_success{destination="wecom"}', values: 1x3 0 1x5}
    promql_expr_test:
      - expr: &alerts group by (alertname, integration) (ALERTS{alertname=~"Watchdog|LandwatchNotificationsFailing"})
        eval_time: 3m
        exp_samples:
          - {labels: '{alertname="Watchdog"}', value: 1}
      - {expr: *alerts, eval_time: 4m, exp_samples: [{labels: '{alertname="LandwatchNotificationsFailing", integration="feishu"}', value: 1}]}
      - {expr: *alerts, eval_time: 8m, exp_samples: [{labels: '{alertname="Watchdog"}', value: 1}]}

  - name: the relay is down
    interval: 1m
    input_series:
      - {series: 'up{job="landwatch-relay"}', values: 1x2 0x4}
    promql_expr_test:
      - expr: &alerts group by (alertname, integration) (ALERTS{alertname=~"Watchdog|LandwatchNotificationsFailing"})
        eval_time: 3m
        exp_samples:
          - {labels: '{alertname="Watchdog"}', value: 1}
      - {expr: *alerts, eval_time: 4m, exp_samples: [{labels: '{alertname="LandwatchNotificationsFailing", integration="relay"}', value: 1}]}

  - name: a request that the relay rejects counts only if Alertmanager was the sender
    interval: 1m
    input_series:
      - {series: 'landwatch_relay_requests_rejected_total{reason="unauthorized"}', values: 0+1x10}
      - {series: 'alertmanager_notifications_failed_total{integration="webhook"}', values: 0x5 1+1x4}
    promql_expr_test:
      - expr: &alerts group by (alertname, integration) (ALERTS{alertname=~"Watchdog|LandwatchNotificationsFailing"})
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="Watchdog"}', value: 1}
      - {expr: *alerts, eval_time: 7m, exp_samples: [{labels: '{alertname="LandwatchNotificationsFailing", integration="relay"}', value: 1}]}

  - name: a rule of landwatch's cannot be evaluated
    interval: 1m
    input_series:
      - {series: 'prometheus_rule_evaluation_failures_total{rule_group="landwatch.rules.yml;landwatch"}', values: 0x4 1+1x4}
      - {series: 'prometheus_rule_evaluation_failures_total{rule_group="other.yml;other"}', values: 0+1x9}
    promql_expr_test:
      - expr: &alerts group by (alertname, integration) (ALERTS{alertname=~"Watchdog|LandwatchNotificationsFailing"})
        eval_time: 4m
        exp_samples:
          - {labels: '{alertname="Watchdog"}', value: 1}
      - {expr: *alerts, eval_time: 6m, exp_samples: []}

  - name: the timers stand still, although every rule can be evaluated
    interval: 1m
    input_series:
      - {series: 'landwatch:evaluated_timestamp_seconds{renewed="before the gap is measured"}', values: _x4 300+60x5}
    promql_expr_test:
      - {expr: &watchdog 'count(ALERTS{alertname="Watchdog"})', eval_time: 3m, exp_samples: [{value: 1}]}
      - {expr: *watchdog, eval_time: 6m, exp_samples: []}
