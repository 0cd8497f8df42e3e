# For an existing Alertmanager. Put this route FIRST under `route.routes`, or a route on
# alertname="Watchdog" takes landwatch's heartbeat. Copy `receivers` and `inhibit_rules` from
# alertmanager.yml, and add landwatch.tmpl to `templates`.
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
