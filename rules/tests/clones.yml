# Several clones of one remote notify once for each pushed branch.
rule_files: [../landwatch.rules.yml]
evaluation_interval: 1m
tests:
  - name: the first to report keeps the alert, also while it is away
    interval: 1m
    input_series:
      - {series: 'landwatch_build_info{job="landwatch", instance="a"}', values: 1x9}
      - {series: 'landwatch_build_info{job="landwatch", instance="b"}', values: 1x5 stale}
      - {series: 'landwatch_finding_age_seconds{job="landwatch", instance="a", repo="r", check="awaiting_merge", subject="x"}', values: _x2 7200x7}
      - {series: 'landwatch_finding_limit_seconds{job="landwatch", instance="a", repo="r", check="awaiting_merge", subject="x"}', values: _x2 3600x7}
      - {series: 'landwatch_late_finding_info{job="landwatch", instance="a", repo="r", check="awaiting_merge", subject="x", pushed_to="forge/app"}', values: _x2 1x7}
      - {series: 'landwatch_finding_age_seconds{job="landwatch", instance="b", repo="r", check="awaiting_merge", subject="x"}', values: 7200x5 stale}
      - {series: 'landwatch_finding_limit_seconds{job="landwatch", instance="b", repo="r", check="awaiting_merge", subject="x"}', values: 3600x5 stale}
      - {series: 'landwatch_late_finding_info{job="landwatch", instance="b", repo="r", check="awaiting_merge", subject="x", pushed_to="forge/app"}', values: 1x5 stale}
    promql_expr_test:
      - expr: &alerts group by (instance) (ALERTS{alertname="LandwatchAwaitingMerge"})
        eval_time: 0m
        exp_samples: [{labels: '{instance="b"}', value: 1}]
      - {expr: *alerts, eval_time: 3m, exp_samples: [{labels: '{instance="b"}', value: 1}]}
      - {expr: *alerts, eval_time: 9m, exp_samples: [{labels: '{instance="b"}', value: 1}]}

  - name: of two that report at once, one notifies
    interval: 1m
    input_series:
      - {series: 'landwatch_build_info{job="landwatch", instance="a"}', values: 1x9}
      - {series: 'landwatch_build_info{job="landwatch", instance="b"}', values: 1x9}
      - {series: 'landwatch_finding_age_seconds{job="landwatch", instance="a", repo="r", check="awaiting_merge", subject="x"}', values: 7200x9}
      - {series: 'landwatch_finding_limit_seconds{job="landwatch", instance="a", repo="r", check="awaiting_merge", subject="x"}', values: 3600x9}
      - {series: 'landwatch_late_finding_info{job="landwatch", instance="a", repo="r", check="awaiting_merge", subject="x", pushed_to="forge/app"}', values: 1x9}
      - {series: 'landwatch_finding_age_seconds{job="landwatch", instance="b", repo="r", check="awaiting_merge", subject="x"}', values: 7200x9}
      - {series: 'landwatch_finding_limit_seconds{job="landwatch", instance="b", repo="r", check="awaiting_merge", subject="x"}', values: 3600x9}
      - {series: 'landwatch_late_finding_info{job="landwatch", instance="b", repo="r", check="awaiting_merge", subject="x", pushed_to="forge/app"}', values: 1x9}
    promql_expr_test:
      - expr: &alerts count(count_over_time(ALERTS{alertname="LandwatchAwaitingMerge"}[1h]))
        eval_time: 9m
        exp_samples: [{labels: '{}', value: 1}]

  - name: a clone that has not fetched the landing yet waits, and takes over if the branch is still late
    interval: 1m
    input_series:
      - {series: 'landwatch_build_info{job="landwatch", instance="a"}', values: 1x20}
      - {series: 'landwatch_build_info{job="landwatch", instance="b"}', values: 1x20}
      - {series: 'landwatch_finding_age_seconds{job="landwatch", instance="a", repo="r", check="awaiting_merge", subject="x"}', values: 7200x2 stale}
      - {series: 'landwatch_finding_limit_seconds{job="landwatch", instance="a", repo="r", check="awaiting_merge", subject="x"}', values: 3600x2 stale}
      - {series: 'landwatch_late_finding_info{job="landwatch", instance="a", repo="r", check="awaiting_merge", subject="x", pushed_to="forge/app"}', values: 1x2 stale}
      - {series: 'landwatch_finding_age_seconds{job="landwatch", instance="b", repo="r", check="awaiting_merge", subject="x"}', values: _ 7200x19}
      - {series: 'landwatch_finding_limit_seconds{job="landwatch", instance="b", repo="r", check="awaiting_merge", subject="x"}', values: _ 3600x19}
      - {series: 'landwatch_late_finding_info{job="landwatch", instance="b", repo="r", check="awaiting_merge", subject="x", pushed_to="forge/app"}', values: _ 1x19}
    promql_expr_test:
      - expr: &alerts group by (instance) (ALERTS{alertname="LandwatchAwaitingMerge"})
        eval_time: 2m
        exp_samples: [{labels: '{instance="a"}', value: 1}]
      - {expr: *alerts, eval_time: 3m, exp_samples: []}
      - {expr: *alerts, eval_time: 12m, exp_samples: []}
      - {expr: *alerts, eval_time: 15m, exp_samples: [{labels: '{instance="b"}', value: 1}]}

  - name: another remote, and work that is not pushed, are alerts of their own
    interval: 1m
    input_series:
      - {series: 'landwatch_build_info{job="landwatch", instance="a"}', values: 1x2}
      - {series: 'landwatch_build_info{job="landwatch", instance="b"}', values: 1x2}
      - {series: 'landwatch_finding_age_seconds{job="landwatch", instance="a", repo="r", check="awaiting_merge", subject="x"}', values: 7200x2}
      - {series: 'landwatch_finding_limit_seconds{job="landwatch", instance="a", repo="r", check="awaiting_merge", subject="x"}', values: 3600x2}
      - {series: 'landwatch_late_finding_info{job="landwatch", instance="a", repo="r", check="awaiting_merge", subject="x", pushed_to="forge/app"}', values: 1x2}
      - {series: 'landwatch_finding_age_seconds{job="landwatch", instance="b", repo="r", check="awaiting_merge", subject="x"}', values: 7200x2}
      - {series: 'landwatch_finding_limit_seconds{job="landwatch", instance="b", repo="r", check="awaiting_merge", subject="x"}', values: 3600x2}
      - {series: 'landwatch_late_finding_info{job="landwatch", instance="b", repo="r", check="awaiting_merge", subject="x", pushed_to="forge/other"}', values: 1x2}
      - {series: 'landwatch_finding_age_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 7200x2}
      - {series: 'landwatch_finding_limit_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 3600x2}
      - {series: 'landwatch_late_finding_info{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 1x2}
      - {series: 'landwatch_finding_age_seconds{job="landwatch", instance="b", repo="r", check="unmerged_branch", subject="x"}', values: 7200x2}
      - {series: 'landwatch_finding_limit_seconds{job="landwatch", instance="b", repo="r", check="unmerged_branch", subject="x"}', values: 3600x2}
      - {series: 'landwatch_late_finding_info{job="landwatch", instance="b", repo="r", check="unmerged_branch", subject="x"}', values: 1x2}
    promql_expr_test:
      - expr: &alerts count(ALERTS{subject="x"}) / 4
        eval_time: 2m
        exp_samples: [{labels: '{}', value: 1}]

  - name: stranded work pages once
    interval: 1m
    input_series:
      - {series: 'landwatch_build_info{job="landwatch", instance="a"}', values: 1x3}
      - {series: 'landwatch_build_info{job="landwatch", instance="b"}', values: 1x3}
      - {series: 'landwatch_finding_age_seconds{job="landwatch", instance="a", repo="r", check="stranded_work", subject="x"}', values: 7200x3}
      - {series: 'landwatch_finding_limit_seconds{job="landwatch", instance="a", repo="r", check="stranded_work", subject="x"}', values: 3600x3}
      - {series: 'landwatch_late_finding_info{job="landwatch", instance="a", repo="r", check="stranded_work", subject="x", pushed_to="forge/app"}', values: 1x3}
      - {series: 'landwatch_finding_age_seconds{job="landwatch", instance="b", repo="r", check="stranded_work", subject="x"}', values: _ 7200x2}
      - {series: 'landwatch_finding_limit_seconds{job="landwatch", instance="b", repo="r", check="stranded_work", subject="x"}', values: _ 3600x2}
      - {series: 'landwatch_late_finding_info{job="landwatch", instance="b", repo="r", check="stranded_work", subject="x", pushed_to="forge/app"}', values: _ 1x2}
      - {series: 'landwatch_finding_watched_seconds{job="landwatch", instance="a", repo="r", check="stranded_work", subject="x"}', values: _x2 14400x1}
      - {series: 'landwatch_work_unattended{job="landwatch", instance="a", repo="r"}', values: 0x1 1x1}
      - {series: 'landwatch_finding_watched_seconds{job="landwatch", instance="b", repo="r", check="stranded_work", subject="x"}', values: _x2 14400x1}
      - {series: 'landwatch_work_unattended{job="landwatch", instance="b", repo="r"}', values: 0x1 1x1}
    promql_expr_test:
      - expr: &alerts group by (instance) (ALERTS{alertname="LandwatchWorkUnattended"})
        eval_time: 3m
        exp_samples: [{labels: '{instance="a"}', value: 1}]
