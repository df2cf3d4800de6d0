# docs/production.md describes this stack. Passwords come from .env, and have no defaults.
name: certpipe

x-service: &service
  restart: unless-stopped
  logging:
    driver: local  # which rotates

x-health: &health
  interval: 30s
  timeout: 30s
  retries: 3
  start_period: 3m

x-image: &image
  <<: *service
  image: certpipe:local
  pull_policy: never
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-settings: &settings
  CERTPIPE_CLICKHOUSE_URL: http://certpipe:${CLICKHOUSE_PASSWORD:?set it in .env}@clickhouse:8123/certpipe
  CERTPIPE_POSTGRES_URL: &postgres postgresql+psycopg2://certpipe:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/dagster
  CERTPIPE_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0

x-certpipe: &certpipe
  <<: *image
  env_file: ${SETTINGS_FILE:-.env}
  environment: *settings
  volumes:
    - ./config:/config:ro
  stop_grace_period: 40s
  depends_on:
    clickhouse: {condition: service_healthy}
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  clickhouse:
    <<: *service
    image: clickhouse/clickhouse-server:26.3.32.14
    environment:
      CLICKHOUSE_DB: certpipe
      CLICKHOUSE_USER: certpipe
      CLICKHOUSE_PASSWORD: ${CLICKHOUSE_PASSWORD:?set it in .env}
      ANALYST_PASSWORD: ${ANALYST_PASSWORD:?set it in .env}
    ports: ["127.0.0.1:8123:8123"]
    volumes:
      - clickhouse:/var/lib/clickhouse
      - ./analyst.xml:/etc/clickhouse-server/users.d/analyst.xml:ro
      - ./server.xml:/etc/clickhouse-server/config.d/certpipe.xml:ro
    ulimits:
      nofile: 262144
    stop_grace_period: 2m
    healthcheck:
      <<: *health
      # By its name: while it sets itself up, a temporary server answers on loopback.
      test: [CMD, wget, -qO-, "http://clickhouse:8123/ping"]

  postgres:
    <<: *service
    image: postgres:17.6-bookworm
    environment:
      POSTGRES_DB: dagster
      POSTGRES_USER: certpipe
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    ports: ["127.0.0.1:5432:5432"]
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      <<: *health
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, certpipe, -d, dagster]

  redis:
    <<: *service
    image: redis:7.4.2-bookworm
    command: [redis-server, --appendonly, "yes", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    ports: ["127.0.0.1:6379:6379"]
    volumes:
      - redis:/data
    healthcheck:
      <<: *health
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]

  daemon:
    <<: *certpipe
    build:
      context: ..
      dockerfile: docker/Dockerfile
    command: [certpipe, up, --only, daemon]
    environment:
      <<: *settings
      # For the health check, which is Dagster's own command.
      DAGSTER_HOME: /data/dagster
      DAGSTER_POSTGRES_URL: *postgres
    volumes:
      - ./config:/config:ro
      - home:/data
    healthcheck:
      <<: *health
      interval: 2m
      test: [CMD, dagster-daemon, liveness-check]

  dagster-ui:
    <<: *certpipe
    command: [certpipe, up, --only, dagster-ui, --host, 0.0.0.0, --dagster-port, "3000"]
    environment: &guarded
      <<: *settings
      CERTPIPE_PANEL_PASSWORD: ${CERTPIPE_PANEL_PASSWORD:?set it in .env}
    ports: ["127.0.0.1:3000:3000"]
    healthcheck:
      <<: *health
      test:
        - CMD
        - python
        - -c
        - >-
          import httpx, os; login = 'health', os.environ['CERTPIPE_PANEL_PASSWORD'].strip();
          httpx.get('http://127.0.0.1:3000/server_info', auth=login, timeout=25, trust_env=False).raise_for_status()

  panel:
    <<: *certpipe
    command: [certpipe, panel, --host, 0.0.0.0, --port, "8700"]
    environment: *guarded
    ports: ["127.0.0.1:8700:8700"]
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import socket; socket.create_connection(('127.0.0.1', 8700))"]

  worker:
    <<: *certpipe
    command: [certpipe, worker, --slots, "2"]
    deploy:
      replicas: 2
    healthcheck:
      <<: *health
      test: [CMD-SHELL, 'find "$$CERTPIPE_HOME/worker.alive" -mmin -1 | grep -q .']

  simulator:
    <<: *image
    profiles: [simulator]
    command: >-
      python -m certpipe.simulator --host 0.0.0.0 --days 14
      --port ru=8101 --port kg=8102 --port kz=8103 --port kz_eokno=8104 --port by=8105 --port eaeu=8106
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8106/_sim/counts')"]

volumes:
  clickhouse:
  postgres:
  redis:
  home:
