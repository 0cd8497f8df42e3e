# landwatch's alerts. Limits are set in landwatch's config, not here. docs/alerts.md is the guide.
#
# A plain `metric > limit` resolves when the exporter dies, which reads as "fixed". So two records,
# landwatch:late and landwatch:fault_seconds, keep their last value while nobody can look, and
# write -1 once when it is really over. Every alert reads one of the two.
#
# Keep the rules in one group. A rule may read those above it. To read one below it, add
# `offset 1ms`: Prometheus 3 may run that one first.
groups:
  - name: landwatch
    interval: 15s
    rules:
      # Part 1: the clock. A gap longer than usual between evaluations is time that nobody watched.
      - record: landwatch:evaluated_timestamp_seconds
        expr: vector(time())
      - record: landwatch:evaluation_gap_seconds
        expr: time() - max(last_over_time(landwatch:evaluated_timestamp_seconds[7d] offset 1ms))
      # What this evaluation adds to each timer: the gap, but no more than a usual one.
      - record: landwatch:watched_step_seconds
        expr: |
          clamp_max(
            max(landwatch:evaluation_gap_seconds) or vector(0),
            scalar(clamp(min(min_over_time(landwatch:evaluation_gap_seconds[1d])) or vector(0), 1 * 60, 5 * 60))
          )
      # The length of a sleep that has just ended, while the exporter gets time to look again.
      - record: landwatch:slept_seconds
        expr: |
          max(max_over_time(landwatch:evaluation_gap_seconds[3m])) > 2 * max(max_over_time(landwatch:watched_step_seconds[3m]))
          or vector(0)

      # Part 2: what is watched, and what is late.
      # 0 also for an exporter that has left service discovery, until it is retired.
      - record: landwatch:exporter_up
        expr: |
          (
            max without (version, git_version) (landwatch_build_info)
            or on (job, instance) up{job="landwatch"} * 0
            or on (job, instance) last_over_time(landwatch:exporter_up[1h]) * 0
          ) unless on (instance) landwatch:retired

      # Of the clones that report one pushed branch, only the first notifies. It keeps its place
      # for ten minutes after its alert ends, so that the others can fetch and see the same.
      - record: landwatch:notified_elsewhere
        expr: |
          landwatch_late_finding_info{pushed_to!=""}
          unless on (job, instance, repo, subject) topk by (pushed_to, subject) (1,
            last_over_time(landwatch:late{pushed_to!=""}[10m] offset 1ms) or landwatch_late_finding_info{pushed_to!=""} * -2
          )

      - record: landwatch:previously_late
        expr: last_over_time(landwatch:late[1h] offset 1ms)
      # The age of each late finding.
      - record: landwatch:late
        expr: |
          label_replace(
            (
              (landwatch_finding_age_seconds > landwatch_finding_limit_seconds
                or landwatch_finding_age_seconds and landwatch_finding_limit_seconds == 0)
              # What went late during a sleep waits for a fresh scan.
              unless (landwatch_finding_age_seconds < landwatch_finding_limit_seconds + scalar(max(landwatch:slept_seconds))
                unless on (job, instance, repo, check, subject) landwatch:previously_late >= 0)
              # A series that vanishes while Prometheus restarts gets no stale marker.
              and timestamp(landwatch_finding_age_seconds) + 45
                > on (job, instance) group_left max by (job, instance) (timestamp(landwatch_build_info))
              unless on (job, instance, repo, check, subject) landwatch:notified_elsewhere
            )
            # Adds 0, and the newest labels that describe the finding, if there are any.
            + ignoring (agent, waiting_on, pushed_to, explanation) group_left (agent, waiting_on, pushed_to, explanation)
              0 * topk without (agent, waiting_on, pushed_to, explanation) (1,
                timestamp(landwatch_late_finding_info) or -landwatch_finding_limit_seconds
              )
            # Held while the exporter is away, or cannot scan.
            or on (job, instance, repo, check, subject) (
              landwatch:previously_late >= 0 unless on (job, instance) landwatch_build_info
              or landwatch:previously_late >= 0 and on (job, instance, repo) landwatch_last_scan_success == 0
            )
            # Held for one evaluation to say how it ended, since "resolved" repeats the last words.
            or on (job, instance, repo, check, subject)
              (landwatch:previously_late >= 0 unless on (job, instance, repo, check, subject, explanation) landwatch_ended_finding_info)
              * on (job, instance, repo, check, subject) group_left (explanation)
                topk by (job, instance, repo, check, subject) (1, landwatch_ended_finding_info)
            # Here and not in the alerts, where each label costs a template for each finding.
            , "service", "landwatch", "", ""
          ) unless on (instance) landwatch:retired
          or (landwatch:previously_late >= 0) * 0 - 1

      # Part 3: what is wrong right now, for each alert that is not about a single finding.
      # The exporter decides the first two. A clone that does not notify does not page either.
      - record: landwatch:fault
        labels: {alertname: LandwatchWorkPilingUp}
        expr: |
          landwatch_work_piling_up == 1 and on (job, instance, repo)
            (landwatch_finding_watched_seconds unless on (job, instance, repo, subject) landwatch:notified_elsewhere)
      - record: landwatch:fault
        labels: {alertname: LandwatchWorkUnattended}
        expr: |
          landwatch_work_unattended == 1 and on (job, instance, repo)
            (landwatch_finding_watched_seconds unless on (job, instance, repo, subject) landwatch:notified_elsewhere)
      - record: landwatch:fault
        labels: {alertname: LandwatchScanStale}
        # Not time(): remote-written series linger when a laptop sleeps. The last line is an
        # exporter that has no repository to scan.
        expr: |
          abs(timestamp(landwatch_last_scan_timestamp_seconds) - landwatch_last_scan_timestamp_seconds)
              > on (job, instance) group_left 1.5 * max by (job, instance) (landwatch_scan_interval_seconds)
            and timestamp(landwatch_last_scan_timestamp_seconds) + 45
              > on (job, instance) group_left max by (job, instance) (timestamp(landwatch_build_info))
            unless landwatch_last_scan_timestamp_seconds{repo=~"landwatch-drill-.+"} == 0
          or landwatch:exporter_up == 1 unless on (job, instance) landwatch_last_scan_timestamp_seconds
      - record: landwatch:fault
        labels: {alertname: LandwatchExporterDown}
        expr: landwatch:exporter_up{may_sleep!="true"} == 0 or absent(landwatch:exporter_up)
      - record: landwatch:fault
        labels: {alertname: LandwatchSelfTestFailing}
        expr: |
          landwatch_self_test_success == 0
          or timestamp(landwatch_self_test_timestamp_seconds) - landwatch_self_test_timestamp_seconds >= 3600
      - record: landwatch:fault
        labels: {alertname: LandwatchNotificationsFailing}
        # The windows must be longer than group_interval. Webhook failures alone do not count, or
        # one failed heartbeat would withhold the next ones.
        expr: |
          sum by (instance, integration) (increase(alertmanager_notifications_failed_total{integration="pagerduty"}[15m])) > 0
          # Slack's "slow down" counts as a failure, so Slack must fail again at the next attempt.
          or sum by (instance, integration) (increase(alertmanager_notifications_failed_total{integration="slack"}[7m])) > 0
            and sum by (instance, integration) (
              changes(alertmanager_notifications_failed_total{integration="slack"}[15m])
              - changes(alertmanager_notifications_failed_total{integration="slack"}[7m])
            ) > 0
          or max by (instance, integration) (label_replace(landwatch_relay_last_delivery_success == 0, "integration", "$1", "destination", "(.*)"))
          or max by (instance, integration) (label_replace(
            up{job="landwatch-relay"} == 0
            or increase(landwatch_relay_requests_rejected_total[15m]) > 0
              and on () increase(alertmanager_notifications_failed_total{integration="webhook"}[15m]) > 0,
            "integration", "relay", "", ""
          ))
      - record: landwatch:fault
        labels: {alertname: LandwatchFetchFailing}
        expr: landwatch_last_fetch_success == 0
      - record: landwatch:fault
        labels: {alertname: LandwatchForgeFailing}
        expr: landwatch_last_forge_success == 0
      - record: landwatch:fault
        labels: {alertname: LandwatchStateFailing}
        expr: landwatch_state_healthy == 0
      - record: landwatch:fault
        labels: {alertname: LandwatchConfigReloadFailing}
        expr: landwatch_config_last_reload_successful == 0
      - record: landwatch:fault
        labels: {alertname: LandwatchCapReached}
        expr: landwatch_cap_reached == 1
      - record: landwatch:fault
        labels: {alertname: LandwatchLedgerLinesSkipped}
        expr: landwatch_ledger_skipped_lines > 0
      # Never over. The Watchdog fires only while the timer of this one advances.
      - record: landwatch:fault
        labels: {alertname: Watchdog}
        expr: vector(1)

      - record: landwatch:previous_fault_seconds
        expr: last_over_time(landwatch:fault_seconds[1h] offset 1ms)
      # How long each fault has been watched, in place of `for`.
      - record: landwatch:fault_seconds
        expr: |
          ((landwatch:previous_fault_seconds >= 0) + scalar(max(landwatch:watched_step_seconds)) or landwatch:fault * 0)
            and timestamp(landwatch:fault) == time()
          # Held until the exporter has been up for a while, so that a crash loop adds up.
          or landwatch:previous_fault_seconds >= 0 and on (job, instance) (
            min_over_time(landwatch:exporter_up[2m]) == 0
            or landwatch:exporter_up unless on (job, instance) landwatch_build_info
          )
          # And until a scan, a self-test or a poll of the forge has looked again.
          or landwatch:previous_fault_seconds >= 0 and on (job, instance, repo) landwatch_last_scan_success == 0
          or landwatch:previous_fault_seconds{alertname="LandwatchSelfTestFailing", check!=""} >= 0
            and on (job, instance) (landwatch:exporter_up unless on (job, instance) landwatch_self_test_success)
          or landwatch:previous_fault_seconds{alertname="LandwatchForgeFailing"} >= 0
            and on (job, instance, repo) (landwatch_last_forge_timestamp_seconds unless landwatch_last_forge_success)
          or (landwatch:previous_fault_seconds >= 0) * 0 - 1

      # Part 4: alerts about the watcher, and escalation.
      - alert: LandwatchExporterDown
        expr: landwatch:fault_seconds{alertname="LandwatchExporterDown"} >= 2 * 60
        labels: &critical {service: landwatch, severity: critical}
        annotations:
          summary: Nobody is watching, because the exporter is down
          description: >-
            The exporter on {{ or $labels.instance "any host" }} has not answered for
            {{ humanizeDuration $value }}. Start it again. Its alerts stay open until then.
          command: landwatch doctor
          runbook_url: http://{{ or $labels.instance "127.0.0.1:10418" }}/runbooks/LandwatchExporterDown
      - alert: LandwatchScanStale
        expr: |
          landwatch:fault_seconds{alertname="LandwatchScanStale"} >= 5 * 60
          or landwatch:fault_seconds{alertname="LandwatchScanStale", repo=~"landwatch-drill-stall-.+"} >= 0
        labels: *critical
        annotations:
          summary: Scans have stopped completing
          description: >-
            {{ $last := printf "landwatch_last_scan_timestamp_seconds{instance=%q, repo=%q}" $labels.instance $labels.repo -}}
            No scan of {{ or $labels.repo "any repository" }} on {{ $labels.instance }} has completed for
            {{ with printf "round(time() - (%s > 0))" $last | query }}{{ first . | value | humanizeDuration }}
            {{- else }}over {{ humanizeDuration $value }}{{ end }}
          command: landwatch doctor
          runbook_url: http://{{ $labels.instance }}/runbooks/LandwatchScanStale
      - alert: LandwatchSelfTestFailing
        # After a sleep the next self-test may be an hour away. One that fails is retried in 2m.
        expr: |
          landwatch:fault_seconds{alertname="LandwatchSelfTestFailing"} >= 75 * 60
          or landwatch:fault_seconds{alertname="LandwatchSelfTestFailing", check!=""} >= 3 * 60
        labels: *critical
        annotations:
          summary: The scanner may have gone blind
          description: >-
            {{ with $labels.check }}The check {{ . }} has missed a planted fault{{ else }}The self-test has not run{{ end }}
            on {{ $labels.instance }}, for {{ humanizeDuration $value }}
          command: landwatch doctor
          runbook_url: http://{{ $labels.instance }}/runbooks/LandwatchSelfTestFailing
      - alert: LandwatchNotificationsFailing
        expr: landwatch:fault_seconds{alertname="LandwatchNotificationsFailing"} >= 1 * 60
        labels: *critical
        annotations:
          summary: Alerts are not being delivered
          description: Sending to {{ $labels.integration }} from {{ $labels.instance }} has been failing for {{ humanizeDuration $value }}
          command: landwatch doctor
          runbook_url: http://127.0.0.1:10418/runbooks/LandwatchNotificationsFailing
      - alert: Watchdog
        expr: |
          landwatch:fault_seconds{alertname="Watchdog"} > landwatch:previous_fault_seconds
          and timestamp(landwatch:fault_seconds) == time()
          unless on () landwatch:fault_seconds{alertname="LandwatchNotificationsFailing"} >= 1 * 60
          unless on () increase(prometheus_rule_evaluation_failures_total{rule_group=~".*;landwatch"}[2m]) > 0
        labels: {service: landwatch, severity: none}
        annotations:
          summary: Alerting works
          description: This fires for as long as alerts can be delivered. Worry when it stops.
          command: landwatch doctor
          runbook_url: http://127.0.0.1:10418/runbooks/Watchdog
      - alert: LandwatchWorkPilingUp
        expr: landwatch:fault_seconds{alertname="LandwatchWorkPilingUp"} >= 0
        labels: *critical
        annotations:
          <<: &escalation
            description: >-
              {{ $late := printf "sort_desc(landwatch_finding_watched_seconds{instance=%q, repo=%q})" $labels.instance $labels.repo | query -}}
              {{ with $late }}{{ len . }}{{ else }}Work is{{ end }} late in {{ $labels.repo }} on {{ $labels.instance }}
              {{- range $n, $one := $late }}{{ if lt $n 5 }}{{ if $n }},{{ else }}:{{ end }}
              {{ printf "%.100s" $one.Labels.subject }} (left for {{ humanizeDuration $one.Value }}){{ end }}{{ end }}
            command: &scan >-
              landwatch scan -- '{{ $labels.repo | reReplaceAll "\\p{Cc}" "?" | reReplaceAll "'" "'\\''" }}'
          summary: Work is piling up and not landing
          runbook_url: http://{{ $labels.instance }}/runbooks/LandwatchWorkPilingUp
      - alert: LandwatchWorkUnattended
        expr: landwatch:fault_seconds{alertname="LandwatchWorkUnattended"} >= 0
        labels: *critical
        annotations:
          <<: *escalation
          summary: A warning has been left without landing or being closed
          runbook_url: http://{{ $labels.instance }}/runbooks/LandwatchWorkUnattended
      - alert: LandwatchFetchFailing
        expr: landwatch:fault_seconds{alertname="LandwatchFetchFailing"} >= 15 * 60
        labels: &warning {service: landwatch, severity: warning}
        annotations:
          summary: The remote cannot be fetched
          description: &repository "{{ $labels.repo }} on {{ $labels.instance }}{{ with $value }}, for {{ humanizeDuration . }}{{ end }}"
          command: *scan
          runbook_url: http://{{ $labels.instance }}/runbooks/LandwatchFetchFailing
      - alert: LandwatchForgeFailing
        expr: landwatch:fault_seconds{alertname="LandwatchForgeFailing"} >= 15 * 60
        labels: *warning
        annotations:
          summary: The forge cannot be read, so what is known of pull requests is old
          description: *repository
          command: landwatch doctor
          runbook_url: http://{{ $labels.instance }}/runbooks/LandwatchForgeFailing
      - alert: LandwatchStateFailing
        # A virtual machine that wakes sees its clock jump, which is a fault for four minutes.
        expr: landwatch:fault_seconds{alertname="LandwatchStateFailing"} >= 5 * 60
        labels: *warning
        annotations:
          summary: The state folder is failing, so deleted work may go unnoticed
          description: &host On {{ $labels.instance }}{{ with $value }}, for {{ humanizeDuration . }}{{ end }}
          command: landwatch doctor
          runbook_url: http://{{ $labels.instance }}/runbooks/LandwatchStateFailing
      - alert: LandwatchConfigReloadFailing
        expr: landwatch:fault_seconds{alertname="LandwatchConfigReloadFailing"} >= 0
        labels: *warning
        annotations:
          summary: A new config was refused, and the old one is still in use
          description: *host
          command: landwatch doctor
          runbook_url: http://{{ $labels.instance }}/runbooks/LandwatchConfigReloadFailing
      - alert: LandwatchCapReached
        expr: landwatch:fault_seconds{alertname="LandwatchCapReached"} >= 0
        labels: &info {service: landwatch, severity: info}
        annotations:
          summary: A scan reached a cap and left something out
          description: The cap on {{ $labels.cap }} in {{ $labels.repo }} on {{ $labels.instance }}{{ with $value }}, for {{ humanizeDuration . }}{{ end }}
          command: *scan
          runbook_url: http://{{ $labels.instance }}/runbooks/LandwatchCapReached
      - alert: LandwatchLedgerLinesSkipped
        expr: landwatch:fault_seconds{alertname="LandwatchLedgerLinesSkipped"} >= 0
        labels: *info
        annotations:
          summary: The ledger has lines that cannot be read
          description: *repository
          command: *scan
          runbook_url: http://{{ $labels.instance }}/runbooks/LandwatchLedgerLinesSkipped

      # Part 5: alerts about one finding. `explanation` changes as the work does, so it is taken
      # out of their labels. The first reaches nobody: in Alertmanager, it mutes the finding's own.
      - alert: LandwatchFindingTaken
        expr: |
          group without (service, agent, waiting_on, explanation) (landwatch:late >= 0 or landwatch:notified_elsewhere)
          and on (job, instance, repo, check, subject) (
            landwatch_finding_taken_until_timestamp_seconds > time()
            # Held while the exporter restarts, and while the finding's alert says how it ended.
            or last_over_time(landwatch_finding_taken_until_timestamp_seconds[10m]) > time()
              unless on (job, instance, repo, check, subject) landwatch_late_finding_info
          )
        labels: {service: landwatch, severity: none}
        annotations:
          summary: Someone has taken a finding, so its alert does not repeat
          description: '{{ printf "%.200s" $labels.subject }} in {{ $labels.repo }} on {{ $labels.instance }}'
          command: *scan
          runbook_url: http://{{ $labels.instance }}/runbooks/LandwatchFindingTaken
      # One for each check. The first defines what they share.
      - alert: LandwatchUnmergedBranch
        expr: landwatch:late{check="unmerged_branch"} >= 0
        labels: &warning_finding {severity: warning, explanation: ""}
        annotations:
          <<: &finding
            description: '{{ printf "%.200s" $labels.subject }} in {{ $labels.repo }} on {{ $labels.instance }}, for {{ humanizeDuration $value }}{{ with $labels.explanation }}: {{ . }}{{ end }}'
            # No quoting makes a control character safe to paste. `scan` prints those escaped.
            command: >-
              {{ $repo := $labels.repo | reReplaceAll "\\p{Cc}" "?" | reReplaceAll "'" "'\\''" -}}
              {{ if match "\\p{Cc}" $labels.subject }}landwatch scan -- '{{ $repo }}'{{ else -}}
              landwatch explain -C '{{ $repo }}' -- '{{ reReplaceAll "'" "'\\''" $labels.subject }}'{{ end }}
            # Padded, so that message templates can find the newest by comparing text.
            age_seconds: '{{ printf "%010.0f" $value }}'
          summary: A branch has work that is not in trunk
          runbook_url: http://{{ $labels.instance }}/runbooks/LandwatchUnmergedBranch
      - alert: LandwatchAwaitingMerge
        expr: landwatch:late{check="awaiting_merge"} >= 0
        labels: *warning_finding
        annotations: {<<: *finding, summary: A pushed branch is waiting to be merged, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchAwaitingMerge"}
      - alert: LandwatchDetachedCommits
        expr: landwatch:late{check="detached_commits"} >= 0
        labels: *warning_finding
        annotations: {<<: *finding, summary: A worktree has commits that are on no branch, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchDetachedCommits"}
      - alert: LandwatchDirtyWorktree
        expr: landwatch:late{check="dirty_worktree"} >= 0
        labels: *warning_finding
        annotations: {<<: *finding, summary: A worktree has uncommitted changes that nobody is editing, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchDirtyWorktree"}
      - alert: LandwatchLongRunningWork
        expr: landwatch:late{check="long_running_work"} >= 0
        labels: *warning_finding
        annotations: {<<: *finding, summary: Work keeps changing and never lands, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchLongRunningWork"}
      - alert: LandwatchStuckOperation
        expr: landwatch:late{check="stuck_operation"} >= 0
        labels: *warning_finding
        annotations: {<<: *finding, summary: A git operation was left half done, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchStuckOperation"}
      - alert: LandwatchBrokenWorktree
        expr: landwatch:late{check="broken_worktree"} >= 0
        labels: *warning_finding
        annotations: {<<: *finding, summary: A worktree is missing or unreadable, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchBrokenWorktree"}
      - alert: LandwatchUnpushedTrunk
        expr: landwatch:late{check="unpushed_trunk"} >= 0
        labels: *warning_finding
        annotations: {<<: *finding, summary: Trunk has commits that its remote lacks, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchUnpushedTrunk"}
      - alert: LandwatchLostWork
        expr: landwatch:late{check="lost_work"} >= 0
        labels: *warning_finding
        annotations: {<<: *finding, summary: Work was deleted before it landed, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchLostWork"}
      - alert: LandwatchDirtyCheckout
        expr: landwatch:late{check="dirty_checkout"} >= 0
        labels: &info_finding {severity: info, explanation: ""}
        annotations: {<<: *finding, summary: The main checkout has uncommitted changes, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchDirtyCheckout"}
      - alert: LandwatchEmptyWorktree
        expr: landwatch:late{check="empty_worktree"} >= 0
        labels: *info_finding
        annotations: {<<: *finding, summary: A worktree never got a commit or an edit, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchEmptyWorktree"}
      - alert: LandwatchOldStash
        expr: landwatch:late{check="old_stash"} >= 0
        labels: *info_finding
        annotations: {<<: *finding, summary: Work is parked in the stash, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchOldStash"}
      - alert: LandwatchUnlandedTask
        expr: landwatch:late{check="unlanded_task"} >= 0
        labels: &critical_finding {severity: critical, explanation: ""}
        annotations: {<<: *finding, summary: A task was reported done and its work is not in trunk, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchUnlandedTask"}
      - alert: LandwatchSilentTask
        expr: landwatch:late{check="silent_task"} >= 0
        labels: *warning_finding
        annotations: {<<: *finding, summary: A task has stopped producing output, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchSilentTask"}
      - alert: LandwatchBlockedTask
        expr: landwatch:late{check="blocked_task"} >= 0
        labels: *warning_finding
        annotations: {<<: *finding, summary: A task is blocked or has failed, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchBlockedTask"}
      - alert: LandwatchRunawayTask
        expr: landwatch:late{check="runaway_task"} >= 0
        labels: *critical_finding
        annotations: {<<: *finding, summary: A task has passed its deadline or a budget, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchRunawayTask"}
      - alert: LandwatchUnclaimedWork
        expr: landwatch:late{check="unclaimed_work"} >= 0
        labels: *warning_finding
        annotations: {<<: *finding, summary: A worktree has work that no task accounts for, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchUnclaimedWork"}
      - alert: LandwatchOverdueJob
        expr: landwatch:late{check="overdue_job"} >= 0
        labels: *critical_finding
        annotations: {<<: *finding, summary: A recurring job has not succeeded in time, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchOverdueJob"}
      - alert: LandwatchFailedJob
        expr: landwatch:late{check="failed_job"} >= 0
        labels: *warning_finding
        annotations: {<<: *finding, summary: A recurring job has failed, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchFailedJob"}
      - alert: LandwatchStalledSupervisor
        expr: landwatch:late{check="stalled_supervisor"} >= 0
        labels: *critical_finding
        annotations: {<<: *finding, summary: A supervisor has stopped watching its agents, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchStalledSupervisor"}
      - alert: LandwatchNoPullRequest
        expr: landwatch:late{check="no_pull_request"} >= 0
        labels: *warning_finding
        annotations: {<<: *finding, summary: A pushed branch has no pull request, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchNoPullRequest"}
      - alert: LandwatchBlockedPullRequest
        expr: landwatch:late{check="blocked_pull_request"} >= 0
        labels: *warning_finding
        annotations: {<<: *finding, summary: A pull request cannot be merged as it is, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchBlockedPullRequest"}
      - alert: LandwatchReadyToMerge
        expr: landwatch:late{check="ready_to_merge"} >= 0
        labels: *warning_finding
        annotations: {<<: *finding, summary: A pull request is approved and nobody merges it, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchReadyToMerge"}
      - alert: LandwatchStrandedWork
        expr: landwatch:late{check="stranded_work"} >= 0
        labels: *warning_finding
        annotations: {<<: *finding, summary: A pull request was merged and its work is not in trunk, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchStrandedWork"}
      - alert: LandwatchDiscardedWork
        expr: landwatch:late{check="discarded_work"} >= 0
        labels: *info_finding
        annotations: {<<: *finding, summary: Late work was discarded, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchDiscardedWork"}
