# The dashboard with workers on Redis and PostgreSQL. See docs/running.md.
x-esn: &esn
  build: .
  init: true
  restart: unless-stopped
  environment:
    ESN_BROKER_URL: redis://redis:6379/0
    ESN_DATABASE_URL: postgresql://esn@postgres/esn
    ESN_PASSWORD: ${ESN_PASSWORD:?set ESN_PASSWORD, for the dashboard}
    PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD, for the database}
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

services:
  dashboard:
    <<: *esn
    command: serve --host 0.0.0.0 --workers 0
    ports: ["127.0.0.1:8050:8050"]

  worker:
    <<: *esn
    command: worker

  redis: # needs no volume: lost messages are sent again
    image: redis:7
    restart: unless-stopped
    command: ["redis-server", "--save", ""]
    healthcheck: { test: ["CMD", "redis-cli", "ping"], interval: 5s }

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: esn
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD, for the database}
    volumes: ["runs:/var/lib/postgresql/data"]
    healthcheck: { test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "esn"], interval: 5s }

volumes:
  runs:
