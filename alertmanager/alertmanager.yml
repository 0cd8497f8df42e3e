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
          group_interval: 1m
          # Equal intervals would halve the rate.
          repeat_interval: 50s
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
          group_interval: 24h
          repeat_interval: 23h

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
