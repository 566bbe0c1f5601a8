# docs/deploying.md says what goes into .env. No secret has a default.
name: secondlook

x-timing: &timing {interval: 30s, timeout: 15s, start_period: 60s}

x-app: &app
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file: [{path: .env, required: false}]  # for the keys that jobs use
  environment:
    DATABASE_URL: postgres://secondlook:${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}@postgres/secondlook
    REDIS_URL: redis://redis:6379/0
    SECONDLOOK_SECRET_KEY: ${SECONDLOOK_SECRET_KEY:?Set SECONDLOOK_SECRET_KEY in .env}
    SECONDLOOK_PUBLIC_URL: ${SECONDLOOK_PUBLIC_URL:?Set SECONDLOOK_PUBLIC_URL in .env}
    SECONDLOOK_INTERNAL_HOSTS: web
  volumes: ["data:/data", "./jobs:/jobs:ro"]
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

x-worker: &worker
  <<: *app
  stop_grace_period: 90s  # it finishes the request or the call that it is at

services:
  migrate:
    <<: *app
    command: [migrate]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *app
    command: [web, --host, 0.0.0.0, --port, "8000"]  # for OTLP over gRPC, add --grpc-port, "4317"
    ports: ["127.0.0.1:8000:8000"]  # for the proxy that does TLS
    healthcheck:
      <<: *timing
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/livez')"]

  agents:
    <<: *worker
    command: [worker, --lane, agents, --concurrency, "4"]
    healthcheck: {<<: *timing, test: [CMD, secondlook, health, agents]}

  calls:
    <<: *worker
    command: [worker, --lane, calls, --concurrency, "2"]
    healthcheck: {<<: *timing, test: [CMD, secondlook, health, calls]}

  outbox:
    <<: *worker
    command: [worker, --lane, outbox, --concurrency, "2"]
    healthcheck: {<<: *timing, test: [CMD, secondlook, health, outbox]}

  service:
    <<: *worker
    command: [worker, --lane, service, --concurrency, "2"]
    healthcheck: {<<: *timing, test: [CMD, secondlook, health, service]}

  beat:
    <<: *app
    command: [beat]
    healthcheck: {<<: *timing, test: [CMD, secondlook, health, beat]}

  slack:
    <<: *app
    command: [slack, listen]
    profiles: [slack]  # for Socket Mode: see docs/alerts.md

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: secondlook
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck: {test: [CMD, pg_isready, --host, 127.0.0.1, --username, secondlook], interval: 5s, retries: 20}

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]  # it holds nothing that is not sent again
    healthcheck: {test: [CMD, redis-cli, ping], interval: 5s}

volumes:
  data:
  postgres:
