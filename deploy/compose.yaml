# Two daemons and a durable Redis, reachable from this host only.
#
#   export FIRN_TOKEN=$(openssl rand -hex 24)
#   docker compose -f deploy/compose.yaml up --build --wait
#   firn --server tcp://127.0.0.1:7470,tcp://127.0.0.1:7480 next
name: firn

x-firnd: &firnd
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  environment:
    FIRN_REDIS_URL: redis://redis:6379
    FIRN_AUTH_TOKENS: ${FIRN_TOKEN:?set it to a token of your choice} admin
    FIRN_TOKEN: ${FIRN_TOKEN} # for the health check
  depends_on:
    redis:
      condition: service_healthy
  healthcheck:
    test: [CMD, firn, next]
    interval: 5s
    timeout: 10s
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  firn-1:
    <<: *firnd
    command: [--instance, firn-1]
    ports: ["127.0.0.1:7470-7472:7470-7472"]

  firn-2:
    <<: *firnd
    command: [--instance, firn-2]
    ports: ["127.0.0.1:7480-7482:7470-7472"]

  redis:
    image: redis:8
    user: "999:999"
    command:
      [redis-server, --dir, /data, --appendonly, "yes", --appendfsync, always, --protected-mode, "no"]
    volumes: ["redis-data:/data"]
    healthcheck:
      test: [CMD, redis-cli, -e, ping]
      interval: 2s
    restart: unless-stopped
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  redis-data:
