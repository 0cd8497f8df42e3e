# Warnings page when they pile up or are left.
rule_files: [../landwatch.rules.yml]
evaluation_interval: 1m
tests:
  - name: three pieces go late and stay so, until one lands
    interval: 1m
    input_series:
      - {series: 'landwatch_build_info{job="landwatch", instance="a"}', values: 1x50}
      - {series: 'landwatch_pile_up_threshold{job="landwatch", instance="a", repo="r", team="web"}', values: 3x50}
      - {series: 'landwatch_finding_age_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 3601+60x50}
      - {series: 'landwatch_finding_limit_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 3600x50}
      - {series: 'landwatch_finding_age_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="y"}', values: 3541+60x50}
      - {series: 'landwatch_finding_limit_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="y"}', values: 3600x50}
      - {series: 'landwatch_finding_age_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="z"}', values: 3001+60x44 stale}
      - {series: 'landwatch_finding_limit_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="z"}', values: 3600x44 stale}
    promql_expr_test:
      - expr: &alerts group by (repo, team) (ALERTS{alertname="LandwatchWorkPilingUp"})
        eval_time: 39m
        exp_samples: []
      - {expr: *alerts, eval_time: 40m, exp_samples: [{labels: '{repo="r", team="web"}', value: 1}]}
      - {expr: *alerts, eval_time: 45m, exp_samples: []}
    alert_rule_test:
      - alertname: LandwatchWorkPilingUp
        eval_time: 40m
        exp_alerts:
          - exp_labels: {job: landwatch, instance: a, repo: r, team: web, service: landwatch, severity: critical}
            exp_annotations:
              summary: Work is piling up and not landing
              description: "3 late in r on a: x (left for 40m 0s), y (left for 39m 0s), z (left for 30m 0s)"
              command: landwatch scan -- 'r'
              runbook_url: http://a/runbooks/LandwatchWorkPilingUp

  - name: a branch and its worktree are one piece of work
    interval: 1m
    input_series:
      - {series: 'landwatch_build_info{job="landwatch", instance="a"}', values: 1x50}
      - {series: 'landwatch_pile_up_threshold{job="landwatch", instance="a", repo="r"}', values: 3x50}
      - {series: 'landwatch_finding_age_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 3601+60x50}
      - {series: 'landwatch_finding_limit_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 3600x50}
      - {series: 'landwatch_finding_age_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="y"}', values: 3601+60x50}
      - {series: 'landwatch_finding_limit_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="y"}', values: 3600x50}
      - {series: 'landwatch_finding_age_seconds{job="landwatch", instance="a", repo="r", check="dirty_worktree", subject="/wt/x"}', values: 3601+60x50}
      - {series: 'landwatch_finding_limit_seconds{job="landwatch", instance="a", repo="r", check="dirty_worktree", subject="/wt/x"}', values: 3600x50}
      - {series: 'landwatch_finding_work_info{job="landwatch", instance="a", repo="r", check="dirty_worktree", subject="/wt/x", work="x"}', values: 1x50}
      - {series: 'landwatch_finding_age_seconds{job="landwatch", instance="a", repo="r", check="dirty_worktree", subject="/wt/z"}', values: 3001+60x50}
      - {series: 'landwatch_finding_limit_seconds{job="landwatch", instance="a", repo="r", check="dirty_worktree", subject="/wt/z"}', values: 3600x50}
      - {series: 'landwatch_finding_work_info{job="landwatch", instance="a", repo="r", check="dirty_worktree", subject="/wt/z", work="z"}', values: _x10 1x40}
    promql_expr_test:
      - expr: &alerts group by (repo) (ALERTS{alertname="LandwatchWorkPilingUp"})
        eval_time: 39m
        exp_samples: []
      - {expr: *alerts, eval_time: 40m, exp_samples: [{labels: '{repo="r"}', value: 1}]}

  - name: an old backlog is no pile-up, and pages only after it has been left for escalate_after
    interval: 1m
    input_series:
      - {series: 'landwatch_build_info{job="landwatch", instance="a"}', values: 1x250}
      - {series: 'landwatch_pile_up_threshold{job="landwatch", instance="a", repo="r"}', values: 1x250}
      - {series: 'landwatch_escalate_after_seconds{job="landwatch", instance="a", repo="r"}', values: 14400x250}
      - {series: 'landwatch_finding_age_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 864000+60x250}
      - {series: 'landwatch_finding_limit_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 3600x250}
    promql_expr_test:
      - expr: &alerts group by (alertname) (ALERTS{alertname=~"LandwatchWork.*"})
        eval_time: 0m
        exp_samples: []
      - {expr: *alerts, eval_time: 239m, exp_samples: []}
      - {expr: *alerts, eval_time: 240m, exp_samples: [{labels: '{alertname="LandwatchWorkUnattended"}', value: 1}]}

  - name: a pile-up does not resolve by growing a day old, or when the exporter dies
    interval: 1m
    input_series:
      - {series: 'landwatch_build_info{job="landwatch", instance="a"}', values: 1x70 stale}
      - {series: 'landwatch_pile_up_threshold{job="landwatch", instance="a", repo="r"}', values: 1x70 stale}
      - {series: 'landwatch_finding_age_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 87000+60x70 stale}
      - {series: 'landwatch_finding_limit_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 3600x70 stale}
    promql_expr_test:
      - expr: &alerts group by (repo) (ALERTS{alertname="LandwatchWorkPilingUp"})
        eval_time: 30m
        exp_samples:
          - {labels: '{repo="r"}', value: 1}
      - {expr: *alerts, eval_time: 70m, exp_samples: [{labels: '{repo="r"}', value: 1}]}
      - {expr: *alerts, eval_time: 200m, exp_samples: [{labels: '{repo="r"}', value: 1}]}

  - name: reviews, critical and info findings, drills, and repositories that opt out never escalate
    interval: 1m
    input_series:
      - {series: 'landwatch_build_info{job="landwatch", instance="a"}', values: 1x40}
      - {series: 'landwatch_pile_up_threshold{job="landwatch", instance="a", repo="r"}', values: 1x40}
      - {series: 'landwatch_escalate_after_seconds{job="landwatch", instance="a", repo="r"}', values: 60x40}
      - {series: 'landwatch_finding_age_seconds{job="landwatch", instance="a", repo="r", check="awaiting_merge", subject="x"}', values: 3601+60x40}
      - {series: 'landwatch_finding_limit_seconds{job="landwatch", instance="a", repo="r", check="awaiting_merge", subject="x"}', values: 3600x40}
      - {series: 'landwatch_finding_age_seconds{job="landwatch", instance="a", repo="r", check="unlanded_task", subject="y"}', values: 3601+60x40}
      - {series: 'landwatch_finding_limit_seconds{job="landwatch", instance="a", repo="r", check="unlanded_task", subject="y"}', values: 3600x40}
      - {series: 'landwatch_finding_age_seconds{job="landwatch", instance="a", repo="r", check="old_stash", subject="z"}', values: 3601+60x40}
      - {series: 'landwatch_finding_limit_seconds{job="landwatch", instance="a", repo="r", check="old_stash", subject="z"}', values: 3600x40}
      - {series: 'landwatch_last_scan_success{job="landwatch", instance="a", repo="opted-out"}', values: 1x40}
      - {series: 'landwatch_pile_up_threshold{job="landwatch", instance="a", repo="opted-out"}', values: Inf+0x40}
      - {series: 'landwatch_escalate_after_seconds{job="landwatch", instance="a", repo="opted-out"}', values: Inf+0x40}
      - {series: 'landwatch_finding_age_seconds{job="landwatch", instance="a", repo="opted-out", check="unmerged_branch", subject="x"}', values: 3601+60x40}
      - {series: 'landwatch_finding_limit_seconds{job="landwatch", instance="a", repo="opted-out", check="unmerged_branch", subject="x"}', values: 3600x40}
      - {series: 'landwatch_pile_up_threshold{job="landwatch", instance="a", repo="landwatch-drill-1"}', values: 1x40}
      - {series: 'landwatch_escalate_after_seconds{job="landwatch", instance="a", repo="landwatch-drill-1"}', values: 60x40}
      - {series: 'landwatch_finding_age_seconds{job="landwatch", instance="a", repo="landwatch-drill-1", check="unmerged_branch", subject="x"}', values: 3601+60x40}
      - {series: 'landwatch_finding_limit_seconds{job="landwatch", instance="a", repo="landwatch-drill-1", check="unmerged_branch", subject="x"}', values: 3600x40}
    promql_expr_test:
      - expr: &alerts group by (alertname) (ALERTS{alertname=~"LandwatchWork.*"})
        eval_time: 40m
        exp_samples: []

  - name: a restart neither resets the wait nor resolves the page, and closing does
    interval: 1m
    input_series:
      - {series: 'landwatch_build_info{job="landwatch", instance="a"}', values: 1x4 stale _x2 1x9 stale _x2 1x5}
      - {series: 'landwatch_escalate_after_seconds{job="landwatch", instance="a", repo="r"}', values: 600x4 stale _x2 600x9 stale _x2 600x5}
      - {series: 'landwatch_finding_age_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 7200x4 stale _x2 7200x9 stale _x2 7200x3 stale}
      - {series: 'landwatch_finding_limit_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 3600x4 stale _x2 3600x9 stale _x2 3600x3 stale}
    promql_expr_test:
      - expr: &alerts group by (repo) (ALERTS{alertname="LandwatchWorkUnattended"})
        eval_time: 12m
        exp_samples: []
      - {expr: *alerts, eval_time: 13m, exp_samples: [{labels: '{repo="r"}', value: 1}]}
      - {expr: *alerts, eval_time: 20m, exp_samples: [{labels: '{repo="r"}', value: 1}]}
      - {expr: *alerts, eval_time: 24m, exp_samples: [{labels: '{repo="r"}', value: 1}]}
      - {expr: *alerts, eval_time: 25m, exp_samples: []}

  - name: work that moves again starts a new wait
    interval: 1m
    input_series:
      - {series: 'landwatch_build_info{job="landwatch", instance="a"}', values: 1x20}
      - {series: 'landwatch_escalate_after_seconds{job="landwatch", instance="a", repo="r"}', values: 600x20}
      - {series: 'landwatch_finding_age_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 7200x8 0 7200x10}
      - {series: 'landwatch_finding_limit_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 3600x20}
    promql_expr_test:
      - expr: &alerts group by (repo) (ALERTS{alertname="LandwatchWorkUnattended"})
        eval_time: 19m
        exp_samples: []
      - {expr: *alerts, eval_time: 20m, exp_samples: [{labels: '{repo="r"}', value: 1}]}
