# Every check's alert: quiet within its limit, firing past it, and resolved when the finding goes.
rule_files: [../landwatch.rules.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'landwatch_build_info{instance="a"}', values: 1x10}
      - {series: 'landwatch_finding_age_seconds{instance="a", check="unmerged_branch"}', values: &age 0+60x4 stale}
      - {series: 'landwatch_finding_limit_seconds{instance="a", check="unmerged_branch"}', values: 150x10}
      - {series: 'landwatch_finding_age_seconds{instance="a", check="awaiting_merge"}', values: *age}
      - {series: 'landwatch_finding_limit_seconds{instance="a", check="awaiting_merge"}', values: 150x10}
      - {series: 'landwatch_finding_age_seconds{instance="a", check="detached_commits"}', values: *age}
      - {series: 'landwatch_finding_limit_seconds{instance="a", check="detached_commits"}', values: 150x10}
      - {series: 'landwatch_finding_age_seconds{instance="a", check="dirty_worktree"}', values: *age}
      - {series: 'landwatch_finding_limit_seconds{instance="a", check="dirty_worktree"}', values: 150x10}
      - {series: 'landwatch_finding_age_seconds{instance="a", check="long_running_work"}', values: *age}
      - {series: 'landwatch_finding_limit_seconds{instance="a", check="long_running_work"}', values: 150x10}
      - {series: 'landwatch_finding_age_seconds{instance="a", check="stuck_operation"}', values: *age}
      - {series: 'landwatch_finding_limit_seconds{instance="a", check="stuck_operation"}', values: 150x10}
      - {series: 'landwatch_finding_age_seconds{instance="a", check="broken_worktree"}', values: *age}
      - {series: 'landwatch_finding_limit_seconds{instance="a", check="broken_worktree"}', values: 150x10}
      - {series: 'landwatch_finding_age_seconds{instance="a", check="unpushed_trunk"}', values: *age}
      - {series: 'landwatch_finding_limit_seconds{instance="a", check="unpushed_trunk"}', values: 150x10}
      - {series: 'landwatch_finding_age_seconds{instance="a", check="lost_work"}', values: *age}
      - {series: 'landwatch_finding_limit_seconds{instance="a", check="lost_work"}', values: 150x10}
      - {series: 'landwatch_finding_age_seconds{instance="a", check="dirty_checkout"}', values: *age}
      - {series: 'landwatch_finding_limit_seconds{instance="a", check="dirty_checkout"}', values: 150x10}
      - {series: 'landwatch_finding_age_seconds{instance="a", check="empty_worktree"}', values: *age}
      - {series: 'landwatch_finding_limit_seconds{instance="a", check="empty_worktree"}', values: 150x10}
      - {series: 'landwatch_finding_age_seconds{instance="a", check="old_stash"}', values: *age}
      - {series: 'landwatch_finding_limit_seconds{instance="a", check="old_stash"}', values: 150x10}
      - {series: 'landwatch_finding_age_seconds{instance="a", check="unlanded_task"}', values: *age}
      - {series: 'landwatch_finding_limit_seconds{instance="a", check="unlanded_task"}', values: 150x10}
      - {series: 'landwatch_finding_age_seconds{instance="a", check="silent_task"}', values: *age}
      - {series: 'landwatch_finding_limit_seconds{instance="a", check="silent_task"}', values: 150x10}
      - {series: 'landwatch_finding_age_seconds{instance="a", check="blocked_task"}', values: *age}
      - {series: 'landwatch_finding_limit_seconds{instance="a", check="blocked_task"}', values: 150x10}
      - {series: 'landwatch_finding_age_seconds{instance="a", check="runaway_task"}', values: *age}
      - {series: 'landwatch_finding_limit_seconds{instance="a", check="runaway_task"}', values: 150x10}
      - {series: 'landwatch_finding_age_seconds{instance="a", check="unclaimed_work"}', values: *age}
      - {series: 'landwatch_finding_limit_seconds{instance="a", check="unclaimed_work"}', values: 150x10}
      - {series: 'landwatch_finding_age_seconds{instance="a", check="overdue_job"}', values: *age}
      - {series: 'landwatch_finding_limit_seconds{instance="a", check="overdue_job"}', values: 150x10}
      - {series: 'landwatch_finding_age_seconds{instance="a", check="failed_job"}', values: *age}
      - {series: 'landwatch_finding_limit_seconds{instance="a", check="failed_job"}', values: 150x10}
      - {series: 'landwatch_finding_age_seconds{instance="a", check="stalled_supervisor"}', values: *age}
      - {series: 'landwatch_finding_limit_seconds{instance="a", check="stalled_supervisor"}', values: 150x10}
      - {series: 'landwatch_finding_age_seconds{instance="a", check="no_pull_request"}', values: *age}
      - {series: 'landwatch_finding_limit_seconds{instance="a", check="no_pull_request"}', values: 150x10}
      - {series: 'landwatch_finding_age_seconds{instance="a", check="blocked_pull_request"}', values: *age}
      - {series: 'landwatch_finding_limit_seconds{instance="a", check="blocked_pull_request"}', values: 150x10}
      - {series: 'landwatch_finding_age_seconds{instance="a", check="ready_to_merge"}', values: *age}
      - {series: 'landwatch_finding_limit_seconds{instance="a", check="ready_to_merge"}', values: 150x10}
      - {series: 'landwatch_finding_age_seconds{instance="a", check="stranded_work"}', values: *age}
      - {series: 'landwatch_finding_limit_seconds{instance="a", check="stranded_work"}', values: 150x10}
      - {series: 'landwatch_finding_age_seconds{instance="a", check="discarded_work"}', values: *age}
      - {series: 'landwatch_finding_limit_seconds{instance="a", check="discarded_work"}', values: 150x10}
    promql_expr_test:
      - &quiet
        expr: group by (alertname, check, severity) (ALERTS{service="landwatch", check!=""})
        eval_time: 2m
        exp_samples: []
      - <<: *quiet
        eval_time: 3m
        exp_samples:
          - {labels: '{alertname="LandwatchUnmergedBranch", check="unmerged_branch", severity="warning"}', value: 1}
          - {labels: '{alertname="LandwatchAwaitingMerge", check="awaiting_merge", severity="warning"}', value: 1}
          - {labels: '{alertname="LandwatchDetachedCommits", check="detached_commits", severity="warning"}', value: 1}
          - {labels: '{alertname="LandwatchDirtyWorktree", check="dirty_worktree", severity="warning"}', value: 1}
          - {labels: '{alertname="LandwatchLongRunningWork", check="long_running_work", severity="warning"}', value: 1}
          - {labels: '{alertname="LandwatchStuckOperation", check="stuck_operation", severity="warning"}', value: 1}
          - {labels: '{alertname="LandwatchBrokenWorktree", check="broken_worktree", severity="warning"}', value: 1}
          - {labels: '{alertname="LandwatchUnpushedTrunk", check="unpushed_trunk", severity="warning"}', value: 1}
          - {labels: '{alertname="LandwatchLostWork", check="lost_work", severity="warning"}', value: 1}
          - {labels: '{alertname="LandwatchDirtyCheckout", check="dirty_checkout", severity="info"}', value: 1}
          - {labels: '{alertname="LandwatchEmptyWorktree", check="empty_worktree", severity="info"}', value: 1}
          - {labels: '{alertname="LandwatchOldStash", check="old_stash", severity="info"}', value: 1}
          - {labels: '{alertname="LandwatchUnlandedTask", check="unlanded_task", severity="critical"}', value: 1}
          - {labels: '{alertname="LandwatchSilentTask", check="silent_task", severity="warning"}', value: 1}
          - {labels: '{alertname="LandwatchBlockedTask", check="blocked_task", severity="warning"}', value: 1}
          - {labels: '{alertname="LandwatchRunawayTask", check="runaway_task", severity="critical"}', value: 1}
          - {labels: '{alertname="LandwatchUnclaimedWork", check="unclaimed_work", severity="warning"}', value: 1}
          - {labels: '{alertname="LandwatchOverdueJob", check="overdue_job", severity="critical"}', value: 1}
          - {labels: '{alertname="LandwatchFailedJob", check="failed_job", severity="warning"}', value: 1}
          - {labels: '{alertname="LandwatchStalledSupervisor", check="stalled_supervisor", severity="critical"}', value: 1}
          - {labels: '{alertname="LandwatchNoPullRequest", check="no_pull_request", severity="warning"}', value: 1}
          - {labels: '{alertname="LandwatchBlockedPullRequest", check="blocked_pull_request", severity="warning"}', value: 1}
          - {labels: '{alertname="LandwatchReadyToMerge", check="ready_to_merge", severity="warning"}', value: 1}
          - {labels: '{alertname="LandwatchStrandedWork", check="stranded_work", severity="warning"}', value: 1}
          - {labels: '{alertname="LandwatchDiscardedWork", check="discarded_work", severity="info"}', value: 1}
      - <<: *quiet
        eval_time: 5m

  - name: a message says what, where, on which host, for how long and what to run
    interval: 1m
    input_series:
      - {series: 'landwatch_build_info{job="landwatch", instance="a:10418"}', values: 1x3}
      - series: landwatch_finding_age_seconds{job="landwatch", instance="a:10418", repo="/srv/my app", check="unmerged_branch", subject="it's", team="web"}
        values: 7200+60x3
      - series: landwatch_finding_limit_seconds{job="landwatch", instance="a:10418", repo="/srv/my app", check="unmerged_branch", subject="it's", team="web"}
        values: 3600x3
    alert_rule_test:
      - alertname: LandwatchUnmergedBranch
        eval_time: 1m
        exp_alerts:
          - exp_labels:
              {job: landwatch, instance: "a:10418", repo: /srv/my app, check: unmerged_branch,
               subject: it's, team: web, service: landwatch, severity: warning}
            exp_annotations:
              summary: A branch has work that is not in trunk
              description: it's in /srv/my app on a:10418, for 2h 1m 0s
              command: landwatch explain -C '/srv/my app' -- 'it'\''s'
              age_seconds: "0000007260"
              runbook_url: http://a:10418/runbooks/LandwatchUnmergedBranch

  - name: a limit of zero is late at an age of zero
    interval: 1m
    input_series:
      - {series: 'landwatch_build_info{instance="a"}', values: 1x1}
      - {series: 'landwatch_finding_age_seconds{instance="a", check="failed_job"}', values: 0x1}
      - {series: 'landwatch_finding_limit_seconds{instance="a", check="failed_job"}', values: 0x1}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="LandwatchFailedJob"})', eval_time: 0m, exp_samples: [{value: 1}]}
