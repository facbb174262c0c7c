# It needs .env and config/ beside it. docs/operating.md has the steps.
name: noticeledger

x-noticeledger: &noticeledger
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  env_file: .env
  environment:
    DATABASE_URL: postgresql://noticeledger:${POSTGRES_PASSWORD:?}@database/noticeledger
    NOTICELEDGER_MASTER_KEY: ${NOTICELEDGER_MASTER_KEY:?}
    NOTICELEDGER_SIGNING_KEY: ${NOTICELEDGER_SIGNING_KEY:?}
    NOTICELEDGER_HASH_KEY: ${NOTICELEDGER_HASH_KEY:?}
    NOTICELEDGER_PROVIDERS: /etc/noticeledger/providers.toml
  volumes:
    - data:/data
    # A folder, since a mounted file goes stale when an editor replaces it.
    - ./config:/etc/noticeledger:ro
  depends_on:
    database:
      condition: service_healthy
  restart: unless-stopped
  stop_grace_period: 30s
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  web:
    <<: *noticeledger
    command: [web, --host, 0.0.0.0]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
      start_period: 60s

  worker:
    <<: *noticeledger
    command: [worker, --port, "8001"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8001/readyz')"]
      start_period: 60s

  database:
    image: postgres:17
    environment:
      POSTGRES_USER: noticeledger
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["database:/var/lib/postgresql/data"]
    shm_size: 256m
    restart: unless-stopped
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, noticeledger]
      interval: 5s

volumes:
  data:
  database:
