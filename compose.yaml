# LANDWATCH_REPOS=/absolute/folder/of/repositories docker compose up -d
# .env.example has the other settings, and docs/deployment.md the details.
name: landwatch

x-service: &service
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: {driver: local}

x-landwatch: &landwatch
  <<: *service
  build: .
  read_only: true
  tmpfs: [/tmp]
  init: true

# as-owner looks up who owns the repositories, and becomes that user before the command starts.
x-as-owner: &as-owner
  user: "0:0"
  cap_add: [SETUID, SETGID, KILL]

x-health: &health
  interval: 15s
  timeout: 10s
  start_period: 60s

x-destinations: &destinations
  LANDWATCH_FEISHU_WEBHOOK_URL: ${LANDWATCH_FEISHU_WEBHOOK_URL:-}
  LANDWATCH_DINGTALK_WEBHOOK_URL: ${LANDWATCH_DINGTALK_WEBHOOK_URL:-}
  LANDWATCH_WECOM_WEBHOOK_URL: ${LANDWATCH_WECOM_WEBHOOK_URL:-}
  LANDWATCH_WEBHOOK_URL: ${LANDWATCH_WEBHOOK_URL:-}

x-after-render: &after-render
  render: {condition: service_completed_successfully, restart: true}

services:
  # It reads what agents write, so it gets no receiver's secret and cannot see the rendered files.
  exporter:
    <<: [*as-owner, *landwatch]
    hostname: ${LANDWATCH_HOST:-docker}
    depends_on:
      git-settings: {condition: service_completed_successfully}
    entrypoint: [as-owner, landwatch]
    command:
      - serve
      - --web.listen-address=:10418
      - --web.allowed-host=exporter
      - ${LANDWATCH_REPOS:-}/${LANDWATCH_REPOS_GLOB:-*}
    environment:
      HOME: /tmp
      # The daily digest is sent at a local time.
      TZ: ${TZ:-UTC}
      # Where git finds what git-settings wrote.
      XDG_CONFIG_HOME: /var/lib/landwatch/config
      LANDWATCH_REPOS: &repos ${LANDWATCH_REPOS:?set it to the absolute path of the folder that holds your repositories}
      LANDWATCH_USER: ${LANDWATCH_USER:-}
      LANDWATCH_CONFIG_FILE: /etc/landwatch/config.yml
      LANDWATCH_WEB_BEARER_TOKEN: ${LANDWATCH_WEB_BEARER_TOKEN:-}
      # Under other names outside, so that a token in your shell is not passed on unasked.
      GH_TOKEN: ${LANDWATCH_GITHUB_TOKEN:-}
      GITLAB_TOKEN: ${LANDWATCH_GITLAB_TOKEN:-}
      GITEA_TOKEN: ${LANDWATCH_GITEA_TOKEN:-}
      # For `doctor` and `drill`, and for the silences on the status page.
      LANDWATCH_EXPORTER_URL: http://127.0.0.1:10418
      LANDWATCH_PROMETHEUS_URL: http://prometheus:9090
      LANDWATCH_ALERTMANAGER_URL: http://alertmanager:9093
    volumes:
      # At the same path as on the host, because worktrees record absolute paths.
      - type: bind
        source: *repos
        target: *repos
        read_only: true
        bind: {create_host_path: false}
      - type: bind
        source: ${LANDWATCH_CONFIG_FILE:-./deploy/compose/config.yml}
        target: /etc/landwatch/config.yml
        read_only: true
        bind: {create_host_path: false}
      - state:/var/lib/landwatch
    ports: ["127.0.0.1:${LANDWATCH_WEB_PORT:-10418}:10418"]
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:10418/-/healthy')"]

  # Without your global ignore file, the exporter would report ignored files as uncommitted work.
  # This copies it, with no network, so that the exporter itself need not see your home folder.
  git-settings:
    <<: [*as-owner, *landwatch]
    restart: "no"
    network_mode: none
    entrypoint: [as-owner, copy-git-settings]
    command: [/var/lib/landwatch/config/git]
    environment:
      HOME: &home ${LANDWATCH_HOME:-${HOME}}
      XDG_CONFIG_HOME: ${XDG_CONFIG_HOME:-}
      LANDWATCH_REPOS: /repositories
      LANDWATCH_USER: ${LANDWATCH_USER:-}
    volumes:
      - {type: bind, source: *home, target: *home, read_only: true, bind: {create_host_path: false}}
      - {type: bind, source: *repos, target: /repositories, read_only: true, bind: {create_host_path: false}}
      - state:/var/lib/landwatch

  # Writes files that only `nobody` can read, which is who Prometheus and Alertmanager run as.
  render:
    <<: *landwatch
    restart: "no"
    user: "65534:65534"
    entrypoint:
      - sh
      - -c
      - |
        if [ -n "$$RELAY_NEEDED" ] && ! echo "$$PROFILES" | grep -q -w relay; then
          echo "A destination needs the relay: set COMPOSE_PROFILES=relay" >&2
          exit 2
        fi
        exec landwatch "$$@"
      - render-service
    command:
      - render
      - /rendered
      - --exporter=${LANDWATCH_HOST:-docker}=exporter:10418
      - --prometheus=prometheus:9090
      - --alertmanager=alertmanager:9093
      - --relay=relay:10419
      - --web.external-url=http://localhost:${LANDWATCH_WEB_PORT:-10418}
    environment:
      <<: *destinations
      RELAY_NEEDED: ${LANDWATCH_FEISHU_WEBHOOK_URL:+1}${LANDWATCH_DINGTALK_WEBHOOK_URL:+1}${LANDWATCH_WECOM_WEBHOOK_URL:+1}${LANDWATCH_WEBHOOK_URL:+1}
      PROFILES: ${COMPOSE_PROFILES:-}
      LANDWATCH_PAGERDUTY_ROUTING_KEY: ${LANDWATCH_PAGERDUTY_ROUTING_KEY:-}
      LANDWATCH_PAGERDUTY_URL: ${LANDWATCH_PAGERDUTY_URL:-}
      LANDWATCH_SLACK_WEBHOOK_URL: ${LANDWATCH_SLACK_WEBHOOK_URL:-}
      LANDWATCH_HEARTBEAT_URL: ${LANDWATCH_HEARTBEAT_URL:-}
      LANDWATCH_WEB_BEARER_TOKEN: ${LANDWATCH_WEB_BEARER_TOKEN:-}
    volumes: ["rendered:/rendered"]

  prometheus:
    <<: *service
    image: prom/prometheus:v3.13.4
    user: "65534:65534"
    depends_on: *after-render
    command:
      - --config.file=/rendered/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.size=2GB
      # The default would drop alerts when more than one repository is at its cap of findings.
      - --alertmanager.notification-queue-capacity=100000
      - --web.listen-address=:9090
      - --web.external-url=http://localhost:${LANDWATCH_PROMETHEUS_PORT:-9090}
    volumes: ["rendered:/rendered:ro", "prometheus:/prometheus"]
    ports: ["127.0.0.1:${LANDWATCH_PROMETHEUS_PORT:-9090}:9090"]
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]

  alertmanager:
    <<: *service
    image: prom/alertmanager:v0.34.2
    user: "65534:65534"
    depends_on: *after-render
    command:
      - --config.file=/rendered/alertmanager.yml
      - --storage.path=/alertmanager
      - --cluster.listen-address=
      - --web.listen-address=:9093
      - --web.external-url=http://localhost:${LANDWATCH_ALERTMANAGER_PORT:-9093}
    volumes: ["rendered:/rendered:ro", "alertmanager:/alertmanager"]
    ports: ["127.0.0.1:${LANDWATCH_ALERTMANAGER_PORT:-9093}:9093"]
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9093/-/ready"]

  relay:
    <<: *landwatch
    profiles: [relay]
    user: "65534:65534"
    depends_on: *after-render
    command: [relay, "--web.listen-address=:10419"]
    environment:
      <<: *destinations
      LANDWATCH_FEISHU_SECRET: ${LANDWATCH_FEISHU_SECRET:-}
      LANDWATCH_DINGTALK_SECRET: ${LANDWATCH_DINGTALK_SECRET:-}
      LANDWATCH_WEBHOOK_SECRET: ${LANDWATCH_WEBHOOK_SECRET:-}
      LANDWATCH_RELAY_TOKEN_FILE: /rendered/relay-token
    volumes: ["rendered:/rendered:ro"]
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:10419/-/healthy')"]

  # For looking only. There is no account and no way to log in, so there is no password to guess.
  grafana:
    <<: *service
    image: grafana/grafana:13.2.4
    environment:
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      # By default it reports usage, looks for updates and news, and downloads plugins.
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_AUTO_UPDATE: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED: "true"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/landwatch.json
    volumes:
      - ./grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    ports: ["127.0.0.1:${LANDWATCH_GRAFANA_PORT:-3000}:3000"]
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]

volumes:
  state:
  rendered:
  prometheus:
  alertmanager:
  grafana:
