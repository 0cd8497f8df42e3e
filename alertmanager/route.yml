# For an existing Alertmanager. Put this route FIRST under `route.routes`, or a route on
# alertname="Watchdog" takes landwatch's heartbeat. Copy the three receivers from alertmanager.yml,
# and add landwatch.tmpl to `templates`.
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
