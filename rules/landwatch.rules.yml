# landwatch's alerts. Limits are set in landwatch's config, not here. docs/alerts.md is the guide.
#
# A plain `metric > limit` resolves when the exporter dies, which reads as "fixed". So the
# recording rules remember their last value, hold it while nobody can look, and write -1 once when
# it is really over. They time things in watched seconds, which a sleep or a restart neither adds
# to nor resets. Each rule reads those above it: keep them in one group, in this order.
groups:
  - name: landwatch
    interval: 15s
    rules:
      # Part 1: the clock. A gap longer than usual between evaluations is time that nobody watched.
      - record: landwatch:evaluation_gap_seconds
        expr: time() - max(last_over_time(landwatch:evaluated_timestamp_seconds[7d])) > 0
      - record: landwatch:evaluated_timestamp_seconds
        expr: vector(time())
      - record: landwatch:longest_step_seconds
        expr: clamp(min(min_over_time(landwatch:evaluation_gap_seconds[1d])) or vector(0), 1 * 60, 5 * 60)
      # What this evaluation adds to each timer.
      - record: landwatch:watched_step_seconds
        expr: clamp(max(landwatch:evaluation_gap_seconds) or vector(0), 0, scalar(max(landwatch:longest_step_seconds)))
      # The length of a sleep that has just ended, while the exporter gets time to look again.
      - record: landwatch:slept_seconds
        expr: |
          max(max_over_time(landwatch:evaluation_gap_seconds[3m])) > 2 * max(landwatch:longest_step_seconds)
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

      - record: landwatch:previously_late
        expr: last_over_time(landwatch:late[1h])
      # The age of each late finding.
      - record: landwatch:late
        expr: |
          (
            (landwatch_finding_age_seconds > landwatch_finding_limit_seconds
              or landwatch_finding_age_seconds and landwatch_finding_limit_seconds == 0)
            # What went late during a sleep waits for a fresh scan.
            and (landwatch:previously_late >= 0
              or landwatch_finding_age_seconds >= landwatch_finding_limit_seconds + scalar(max(landwatch:slept_seconds)))
            # A series that vanishes while Prometheus restarts gets no stale marker.
            and timestamp(landwatch_finding_age_seconds) + 45
              > on (job, instance) group_left max by (job, instance) (timestamp(landwatch_build_info))
            # Held while the exporter is away, or cannot scan.
            or landwatch:previously_late >= 0 unless on (job, instance) landwatch_build_info
            or landwatch:previously_late >= 0 and on (job, instance, repo) landwatch_last_scan_success == 0
          ) unless on (instance) landwatch:retired
          or (landwatch:previously_late >= 0) * 0 - 1

      # How long each warning that may page has been watched being late. Its age will not do: that
      # would page for old work at installation.
      - record: landwatch:left_seconds
        expr: |
          (last_over_time(landwatch:left_seconds[1h]) >= 0)
            + on (job, instance) group_left
              max by (job, instance) (landwatch:exporter_up) * scalar(max(landwatch:watched_step_seconds))
            and landwatch:late >= 0
          or clamp_max(landwatch:late{
            repo!~"landwatch-drill-.+",
            check=~"unmerged_branch|detached_commits|dirty_worktree|long_running_work|stuck_operation|broken_worktree|unpushed_trunk|lost_work|silent_task|blocked_task|unclaimed_work|failed_job"
          }, 0)

      # Warnings that went late within a day and stayed so. Once they have paged, growing older
      # does not resolve the page.
      - record: landwatch:piled_up
        expr: |
          landwatch:left_seconds >= 30 * 60 and (
            landwatch:late - landwatch_finding_limit_seconds < 86400
            or landwatch:late - landwatch_finding_limit_seconds - landwatch:left_seconds < 86400
              and on (job, instance, repo) landwatch:fault_seconds{alertname="LandwatchWorkPilingUp"} >= 0
          )

      # Part 3: what is wrong right now, for each alert that is not about a single finding.
      # The first two take landwatch's default where the setting is not scraped.
      - record: landwatch:fault
        labels: {alertname: LandwatchWorkPilingUp}
        # A branch and its dirty worktree are two findings, but one piece of work.
        expr: |
          (landwatch_pile_up_threshold or on (job, instance, repo) landwatch_last_scan_success * 0 + 3)
          <= on (job, instance, repo) group_left count by (job, instance, repo) (group by (job, instance, repo, work) (
            landwatch_finding_work_info and ignoring (work) landwatch:piled_up
            or ignoring (work) label_replace(landwatch:piled_up, "work", "$1", "subject", "(?s)(.*)")
          ))
      - record: landwatch:fault
        labels: {alertname: LandwatchWorkUnattended}
        expr: |
          (landwatch_escalate_after_seconds or on (job, instance, repo) landwatch_last_scan_success * 0 + 14400)
          <= on (job, instance, repo) group_left max by (job, instance, repo) (landwatch:left_seconds)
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
        # The window must be longer than group_interval. Webhook failures alone do not count, or
        # one failed heartbeat would withhold the next ones.
        expr: |
          sum by (instance, integration) (increase(alertmanager_notifications_failed_total{integration=~"pagerduty|slack"}[15m])) > 0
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

      - record: landwatch:previous_fault_seconds
        expr: last_over_time(landwatch:fault_seconds[1h])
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
          # And until a scan or a self-test has looked again.
          or landwatch:previous_fault_seconds >= 0 and on (job, instance, repo) landwatch_last_scan_success == 0
          or landwatch:previous_fault_seconds{alertname="LandwatchSelfTestFailing", check!=""} >= 0
            and on (job, instance) (landwatch:exporter_up unless on (job, instance) landwatch_self_test_success)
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
          vector(1)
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
              {{ $late := printf "sort_desc(landwatch:left_seconds{instance=%q, repo=%q} >= 0)" $labels.instance $labels.repo | query -}}
              {{ len $late }} late in {{ $labels.repo }} on {{ $labels.instance }}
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
      - alert: LandwatchStateFailing
        expr: landwatch:fault_seconds{alertname="LandwatchStateFailing"} >= 0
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

      # Part 5: one alert for each check. The first defines what they share.
      - alert: LandwatchUnmergedBranch
        expr: landwatch:late{check="unmerged_branch"} >= 0
        labels: *warning
        annotations:
          <<: &finding
            description: '{{ printf "%.200s" $labels.subject }} in {{ $labels.repo }} on {{ $labels.instance }}, for {{ humanizeDuration $value }}'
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
        labels: *warning
        annotations: {<<: *finding, summary: A pushed branch is waiting to be merged, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchAwaitingMerge"}
      - alert: LandwatchDetachedCommits
        expr: landwatch:late{check="detached_commits"} >= 0
        labels: *warning
        annotations: {<<: *finding, summary: A worktree has commits that are on no branch, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchDetachedCommits"}
      - alert: LandwatchDirtyWorktree
        expr: landwatch:late{check="dirty_worktree"} >= 0
        labels: *warning
        annotations: {<<: *finding, summary: A worktree has uncommitted changes that nobody is editing, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchDirtyWorktree"}
      - alert: LandwatchLongRunningWork
        expr: landwatch:late{check="long_running_work"} >= 0
        labels: *warning
        annotations: {<<: *finding, summary: Work keeps changing and never lands, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchLongRunningWork"}
      - alert: LandwatchStuckOperation
        expr: landwatch:late{check="stuck_operation"} >= 0
        labels: *warning
        annotations: {<<: *finding, summary: A git operation was left half done, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchStuckOperation"}
      - alert: LandwatchBrokenWorktree
        expr: landwatch:late{check="broken_worktree"} >= 0
        labels: *warning
        annotations: {<<: *finding, summary: A worktree is missing or unreadable, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchBrokenWorktree"}
      - alert: LandwatchUnpushedTrunk
        expr: landwatch:late{check="unpushed_trunk"} >= 0
        labels: *warning
        annotations: {<<: *finding, summary: Trunk has commits that its remote lacks, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchUnpushedTrunk"}
      - alert: LandwatchLostWork
        expr: landwatch:late{check="lost_work"} >= 0
        labels: *warning
        annotations: {<<: *finding, summary: Work was deleted before it landed, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchLostWork"}
      - alert: LandwatchDirtyCheckout
        expr: landwatch:late{check="dirty_checkout"} >= 0
        labels: *info
        annotations: {<<: *finding, summary: The main checkout has uncommitted changes, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchDirtyCheckout"}
      - alert: LandwatchEmptyWorktree
        expr: landwatch:late{check="empty_worktree"} >= 0
        labels: *info
        annotations: {<<: *finding, summary: A worktree never got a commit or an edit, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchEmptyWorktree"}
      - alert: LandwatchOldStash
        expr: landwatch:late{check="old_stash"} >= 0
        labels: *info
        annotations: {<<: *finding, summary: Work is parked in the stash, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchOldStash"}
      - alert: LandwatchUnlandedTask
        expr: landwatch:late{check="unlanded_task"} >= 0
        labels: *critical
        annotations: {<<: *finding, summary: A task was reported done and its work is not in trunk, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchUnlandedTask"}
      - alert: LandwatchSilentTask
        expr: landwatch:late{check="silent_task"} >= 0
        labels: *warning
        annotations: {<<: *finding, summary: A task has stopped producing output, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchSilentTask"}
      - alert: LandwatchBlockedTask
        expr: landwatch:late{check="blocked_task"} >= 0
        labels: *warning
        annotations: {<<: *finding, summary: A task is blocked or has failed, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchBlockedTask"}
      - alert: LandwatchRunawayTask
        expr: landwatch:late{check="runaway_task"} >= 0
        labels: *critical
        annotations: {<<: *finding, summary: A task has passed its deadline or a budget, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchRunawayTask"}
      - alert: LandwatchUnclaimedWork
        expr: landwatch:late{check="unclaimed_work"} >= 0
        labels: *warning
        annotations: {<<: *finding, summary: A worktree has work that no task accounts for, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchUnclaimedWork"}
      - alert: LandwatchOverdueJob
        expr: landwatch:late{check="overdue_job"} >= 0
        labels: *critical
        annotations: {<<: *finding, summary: A recurring job has not succeeded in time, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchOverdueJob"}
      - alert: LandwatchFailedJob
        expr: landwatch:late{check="failed_job"} >= 0
        labels: *warning
        annotations: {<<: *finding, summary: A recurring job has failed, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchFailedJob"}
      - alert: LandwatchStalledSupervisor
        expr: landwatch:late{check="stalled_supervisor"} >= 0
        labels: *critical
        annotations: {<<: *finding, summary: A supervisor has stopped watching its agents, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchStalledSupervisor"}
      - alert: LandwatchNoPullRequest
        expr: landwatch:late{check="no_pull_request"} >= 0
        labels: *warning
        annotations: {<<: *finding, summary: A pushed branch has no pull request, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchNoPullRequest"}
      - alert: LandwatchBlockedPullRequest
        expr: landwatch:late{check="blocked_pull_request"} >= 0
        labels: *warning
        annotations: {<<: *finding, summary: A pull request cannot merge as it is, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchBlockedPullRequest"}
      - alert: LandwatchReadyToMerge
        expr: landwatch:late{check="ready_to_merge"} >= 0
        labels: *warning
        annotations: {<<: *finding, summary: An approved pull request is waiting to be merged, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchReadyToMerge"}
      - alert: LandwatchStrandedWork
        expr: landwatch:late{check="stranded_work"} >= 0
        labels: *warning
        annotations: {<<: *finding, summary: A pull request was merged and its work is not in trunk, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchStrandedWork"}
      - alert: LandwatchDiscardedWork
        expr: landwatch:late{check="discarded_work"} >= 0
        labels: *info
        annotations: {<<: *finding, summary: Late work was discarded, runbook_url: "http://{{ $labels.instance }}/runbooks/LandwatchDiscardedWork"}
