# `landwatch render` fills this in from the LANDWATCH_* secrets. To use it as it is, create the two
# secret files and set the heartbeat's URL. A missing file goes unnoticed until the first send, so
# follow with `landwatch drill`.
templates:
  - landwatch.tmpl

route:
  receiver: landwatch-chat
  group_by: [alertname]
  routes:
    - matchers: ['service="landwatch"']
      receiver: landwatch-chat
      # With `instance`, hosts that each run a stack do not resolve each other's incidents.
      group_by: [alertname, instance]
      group_wait: 30s
      group_interval: 5m
      repeat_interval: 2h
      routes:
        - matchers: ['alertname="Watchdog"']
          receiver: landwatch-heartbeat
          group_wait: 0s
          # A repeat waits for the next group_interval, so this is one ping a minute.
          group_interval: 30s
          repeat_interval: 50s
        - matchers: ['alertname="LandwatchFindingTaken"']
          receiver: landwatch-nobody
        - matchers: ['alertname="LandwatchDigest"']
          receiver: landwatch-digest
          group_by: ['...']
          group_wait: 0s
          group_interval: 1m
          repeat_interval: 24h
        # A drill is an incident of its own, and goes everywhere.
        - matchers: ['repo=~"landwatch-drill-.+"']
          receiver: landwatch-page
          group_by: [alertname, repo]
          group_wait: 5s
          group_interval: 15s
        # One group is one PagerDuty incident: one for each repository's findings, and one for each
        # host's other faults.
        - matchers: ['severity="critical"']
          receiver: landwatch-page
          repeat_interval: 1h
          routes:
            - matchers: ['subject!=""']
              group_by: [alertname, instance, repo]
        - matchers: ['severity="info"']
          group_interval: 12h
          repeat_interval: 23h

inhibit_rules:
  # A finding that someone has taken does not repeat, whichever clone it was taken in.
  - source_matchers: ['alertname="LandwatchFindingTaken"']
    target_matchers: &finding ['service="landwatch"', 'severity!="none"']
    equal: [instance, repo, check, subject]
  - source_matchers: ['alertname="LandwatchFindingTaken"', 'pushed_to!=""']
    target_matchers: *finding
    equal: [pushed_to, subject]
  # When a label changes, Prometheus ends the alert and starts another. The new one mutes the old
  # one's "resolved". Each value needs a rule, since an alert must not match both sides.
  - source_matchers: ['waiting_on="author"']
    target_matchers: ['service="landwatch"', 'waiting_on!="author"']
    equal: &same [service, alertname, instance, repo, check, subject]
  - source_matchers: ['waiting_on="checks"']
    target_matchers: ['service="landwatch"', 'waiting_on!="checks"']
    equal: *same
  - source_matchers: ['waiting_on="reviewer"']
    target_matchers: ['service="landwatch"', 'waiting_on!="reviewer"']
    equal: *same
  - source_matchers: ['waiting_on="maintainer"']
    target_matchers: ['service="landwatch"', 'waiting_on!="maintainer"']
    equal: *same
  - source_matchers: ['service="landwatch"', 'waiting_on=""']
    target_matchers: ['waiting_on!=""']
    equal: *same
  - source_matchers: ['agent!=""']
    target_matchers: ['service="landwatch"', 'agent=""']
    equal: *same
  - source_matchers: ['agent!~"|unknown"']
    target_matchers: ['service="landwatch"', 'agent="unknown"']
    equal: *same

receivers:
  - name: landwatch-page
    pagerduty_configs:
      - routing_key_file: /etc/alertmanager/secrets/pagerduty-routing-key
        description: '{{ template "landwatch.pagerduty.summary" . }}'
        severity: '{{ template "landwatch.pagerduty.severity" . }}'
        source: '{{ or .CommonLabels.instance "landwatch" }}'
        client: landwatch
        class: '{{ .CommonLabels.alertname }}'
        links:
          - href: '{{ (index .Alerts 0).Annotations.runbook_url }}'
            text: Runbook
        # The default details list every label of every alert, and are dropped whole when too long.
        details:
          firing: '{{ template "landwatch.pagerduty.list" .Alerts.Firing }}'
          resolved: '{{ template "landwatch.pagerduty.list" .Alerts.Resolved }}'
          newest: '{{ template "landwatch.pagerduty.newest" .Alerts.Firing }}'
    slack_configs: &slack
      - api_url_file: /etc/alertmanager/secrets/slack-webhook-url
        send_resolved: true
        color: '{{ template "landwatch.slack.color" . }}'
        title: '{{ template "landwatch.title" . }}'
        title_link: '{{ (index .Alerts 0).Annotations.runbook_url }}'
        fallback: '{{ template "landwatch.title" . }}'
        text: '{{ template "landwatch.slack.text" . }}'
        # Leaves `text` unformatted, so that no character of a name or a command is taken as markup.
        mrkdwn_in: [pretext]

  - name: landwatch-chat
    slack_configs: *slack

  - name: landwatch-heartbeat
    webhook_configs:
      # From Alertmanager 0.28, `url_file` keeps this secret out of the file.
      - url: https://heartbeat.invalid/replace-with-your-ping-url
        # A heartbeat service would count "resolved" as one more healthy ping.
        send_resolved: false

  - name: landwatch-digest
    slack_configs:
      - api_url_file: /etc/alertmanager/secrets/slack-webhook-url
        send_resolved: false
        color: '#808080'
        title: '{{ template "landwatch.digest.title" . }}'
        title_link: '{{ (index .Alerts 0).GeneratorURL }}'
        fallback: '{{ template "landwatch.digest.title" . }}'
        text: '{{ template "landwatch.digest.text" . }}'
        mrkdwn_in: [pretext]

  - name: landwatch-nobody
