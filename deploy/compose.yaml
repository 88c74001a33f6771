# Put POSTGRES_PASSWORD (letters and digits) and any other settings in deploy/.env, then: docker compose up
name: memory-admin

x-app: &app
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  restart: unless-stopped
  env_file: .env
  environment:
    DATABASE_URL: postgres://memory:${POSTGRES_PASSWORD:?set it in deploy/.env}@postgres/memory
    REDIS_URL: redis://redis:6379/0
    # The port is published on loopback only, so what comes through the network's gateway is your proxy.
    FORWARDED_ALLOW_IPS: ${FORWARDED_ALLOW_IPS:-${NETWORK_PREFIX:-172.29.84}.1}
    # Other containers reach the server as http://web:8000.
    MEMORY_ADMIN_ALLOWED_HOSTS: web,${MEMORY_ADMIN_ALLOWED_HOSTS:-}
  volumes:
    # Shared: the web process leaves uploads here for the workers.
    - data:/data
    - models:/home/memory/.cache

services:
  web:
    <<: *app
    command: memory-admin serve --host 0.0.0.0 --no-worker
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      start_period: 60s
    depends_on:
      postgres:
        condition: service_healthy

  worker:
    <<: *app
    command: celery --app memory_admin.celery worker --concurrency 2 --without-gossip --without-mingle
    depends_on: &migrated
      web:
        condition: service_healthy
      redis:
        condition: service_started

  beat:
    <<: *app
    command: celery --app memory_admin.celery beat
    depends_on: *migrated

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: memory
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, memory]
      interval: 5s

  # Nothing in it needs to survive a restart: the work is in PostgreSQL.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]

# Fixed, so that the gateway's address is known.
networks:
  default:
    ipam:
      config:
        - subnet: ${NETWORK_PREFIX:-172.29.84}.0/24
          gateway: ${NETWORK_PREFIX:-172.29.84}.1

volumes:
  data:
  models:
  postgres:
