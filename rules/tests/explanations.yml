# An alert says why the work is late, who has taken it, and how it ended.
rule_files: [../landwatch.rules.yml]
evaluation_interval: 1m
tests:
  - name: a new explanation is the same alert, even if the old series gets no stale marker, and is held
    interval: 1m
    input_series:
      - {series: 'landwatch_build_info{job="landwatch", instance="a"}', values: 1x4 stale}
      - {series: 'landwatch_finding_age_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 7200x4 stale}
      - {series: 'landwatch_finding_limit_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 3600x4 stale}
      - {series: 'landwatch_late_finding_info{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x", agent="codex", waiting_on="author", explanation="conflict"}', values: 1x1}
      - {series: 'landwatch_late_finding_info{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x", agent="codex", waiting_on="author", explanation="checks failed"}', values: _x2 1x2 stale}
    promql_expr_test:
      - expr: &alerts count(count_over_time(ALERTS{subject="x"}[1h]))
        eval_time: 20m
        exp_samples: [{labels: '{}', value: 1}]
    alert_rule_test:
      - alertname: LandwatchUnmergedBranch
        eval_time: 1m
        exp_alerts:
          - exp_labels: {job: landwatch, instance: a, repo: r, check: unmerged_branch, subject: x, service: landwatch, severity: warning, agent: codex, waiting_on: author}
            exp_annotations:
              summary: A branch has work that is not in trunk
              description: "x in r on a, for 2h 0m 0s: conflict"
              command: landwatch explain -C 'r' -- 'x'
              age_seconds: "0000007200"
              runbook_url: http://a/runbooks/LandwatchUnmergedBranch
      - alertname: LandwatchUnmergedBranch
        eval_time: 2m
        exp_alerts:
          - exp_labels: {job: landwatch, instance: a, repo: r, check: unmerged_branch, subject: x, service: landwatch, severity: warning, agent: codex, waiting_on: author}
            exp_annotations:
              summary: A branch has work that is not in trunk
              description: "x in r on a, for 2h 0m 0s: checks failed"
              command: landwatch explain -C 'r' -- 'x'
              age_seconds: "0000007200"
              runbook_url: http://a/runbooks/LandwatchUnmergedBranch
      - alertname: LandwatchUnmergedBranch
        eval_time: 20m
        exp_alerts:
          - exp_labels: {job: landwatch, instance: a, repo: r, check: unmerged_branch, subject: x, service: landwatch, severity: warning, agent: codex, waiting_on: author}
            exp_annotations:
              summary: A branch has work that is not in trunk
              description: "x in r on a, for 2h 0m 0s: checks failed"
              command: landwatch explain -C 'r' -- 'x'
              age_seconds: "0000007200"
              runbook_url: http://a/runbooks/LandwatchUnmergedBranch

  - name: its last words are how the work ended, and then it resolves
    interval: 1m
    input_series:
      - {series: 'landwatch_build_info{job="landwatch", instance="a"}', values: 1x9}
      - {series: 'landwatch_finding_age_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 7200x2 stale}
      - {series: 'landwatch_finding_limit_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 3600x2 stale}
      - {series: 'landwatch_late_finding_info{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x", agent="codex", waiting_on="author", explanation="1 commit"}', values: 1x2 stale}
      - {series: 'landwatch_ended_finding_info{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x", explanation="landed as abc"}', values: _x3 1x6}
    promql_expr_test:
      - expr: &alerts count(ALERTS{alertname="LandwatchUnmergedBranch"})
        eval_time: 3m
        exp_samples: [{labels: '{}', value: 1}]
      - {expr: *alerts, eval_time: 4m, exp_samples: []}
      - {expr: *alerts, eval_time: 9m, exp_samples: []}
    alert_rule_test:
      - alertname: LandwatchUnmergedBranch
        eval_time: 3m
        exp_alerts:
          - exp_labels: {job: landwatch, instance: a, repo: r, check: unmerged_branch, subject: x, service: landwatch, severity: warning, agent: codex, waiting_on: author}
            exp_annotations:
              summary: A branch has work that is not in trunk
              description: "x in r on a, for 2h 0m 0s: landed as abc"
              command: landwatch explain -C 'r' -- 'x'
              age_seconds: "0000007200"
              runbook_url: http://a/runbooks/LandwatchUnmergedBranch

  - name: the ending of a finding that never fired raises nothing
    interval: 1m
    input_series:
      - {series: 'landwatch_build_info{job="landwatch", instance="a"}', values: 1x2}
      - {series: 'landwatch_ended_finding_info{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x", explanation="landed as abc"}', values: 1x2}
    promql_expr_test:
      - expr: &alerts count(ALERTS{alertname="LandwatchUnmergedBranch"})
        eval_time: 2m
        exp_samples: []

  - name: a lease outlasts a restart, and ends on time
    interval: 1m
    input_series:
      - {series: 'landwatch_build_info{job="landwatch", instance="a"}', values: 1x2 stale _ 1x9}
      - {series: 'landwatch_finding_age_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 7200x2 stale _ 7200x9}
      - {series: 'landwatch_finding_limit_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 3600x2 stale _ 3600x9}
      - {series: 'landwatch_late_finding_info{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 1x2 stale _ 1x9}
      - {series: 'landwatch_finding_taken_until_timestamp_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: _ 600x1 stale _ 600x9}
    promql_expr_test:
      - expr: &alerts group by (subject) (ALERTS{alertname="LandwatchFindingTaken"})
        eval_time: 0m
        exp_samples: []
      - {expr: *alerts, eval_time: 1m, exp_samples: [{labels: '{subject="x"}', value: 1}]}
      - {expr: *alerts, eval_time: 4m, exp_samples: [{labels: '{subject="x"}', value: 1}]}
      - {expr: *alerts, eval_time: 9m, exp_samples: [{labels: '{subject="x"}', value: 1}]}
      - {expr: *alerts, eval_time: 10m, exp_samples: []}

  - name: a lease that is released ends at once
    interval: 1m
    input_series:
      - {series: 'landwatch_build_info{job="landwatch", instance="a"}', values: 1x5}
      - {series: 'landwatch_finding_age_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 7200x5}
      - {series: 'landwatch_finding_limit_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 3600x5}
      - {series: 'landwatch_late_finding_info{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 1x5}
      - {series: 'landwatch_finding_taken_until_timestamp_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 3600x2 stale}
    promql_expr_test:
      - expr: &alerts group by (subject) (ALERTS{alertname="LandwatchFindingTaken"})
        eval_time: 2m
        exp_samples: [{labels: '{subject="x"}', value: 1}]
      - {expr: *alerts, eval_time: 3m, exp_samples: []}

  - name: taken work that lands is muted until it resolves, and no longer
    interval: 1m
    input_series:
      - {series: 'landwatch_build_info{job="landwatch", instance="a"}', values: 1x5}
      - {series: 'landwatch_finding_age_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 7200x2 stale}
      - {series: 'landwatch_finding_limit_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 3600x2 stale}
      - {series: 'landwatch_late_finding_info{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 1x2 stale}
      - {series: 'landwatch_finding_taken_until_timestamp_seconds{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x"}', values: 3600x2 stale}
      - {series: 'landwatch_ended_finding_info{job="landwatch", instance="a", repo="r", check="unmerged_branch", subject="x", explanation="landed as abc"}', values: _x3 1x2}
    promql_expr_test:
      - expr: &alerts count(ALERTS{subject="x"}) / 2
        eval_time: 2m
        exp_samples: [{labels: '{}', value: 1}]
      - {expr: *alerts, eval_time: 3m, exp_samples: [{labels: '{}', value: 1}]}
      - {expr: *alerts, eval_time: 4m, exp_samples: []}
