# Three NATS nodes and two Reprise hosts. docs/cluster.md explains each part.
#
#   node deploy/make-env.mjs     writes .env with new secrets
#   docker compose up --build    serves on 127.0.0.1:7377 and 127.0.0.1:7378
name: reprise

x-nats: &nats
  image: nats:2.15.3-alpine
  command: ["--config", "/etc/reprise/nats.conf"]
  configs:
    - source: nats
      target: /etc/reprise/nats.conf
  restart: unless-stopped
  healthcheck:
    test: ["CMD", "wget", "--quiet", "--spider", "http://127.0.0.1:8222/healthz"]
    interval: 2s
    timeout: 5s
    retries: 30

x-nats-environment: &nats-environment
  NATS_LISTEN: '"0.0.0.0:4222"'
  NATS_MONITOR: '"127.0.0.1:8222"'
  NATS_CLUSTER_LISTEN: '"0.0.0.0:6222"'
  NATS_STORE: '"/data"'
  NATS_MAX_STORE: ${NATS_MAX_STORE:-30GB}
  NATS_PASSWORD: '"${REPRISE_NATS_PASSWORD:?run node deploy/make-env.mjs}"'
  NATS_ROUTE_PASSWORD: '"${NATS_ROUTE_PASSWORD:?run node deploy/make-env.mjs}"'
  NATS_ROUTES: >-
    ["nats://route:${NATS_ROUTE_PASSWORD}@nats-1:6222",
    "nats://route:${NATS_ROUTE_PASSWORD}@nats-2:6222",
    "nats://route:${NATS_ROUTE_PASSWORD}@nats-3:6222"]

x-host: &host
  build:
    context: .
    args:
      AGENT_PACKAGES: ${AGENT_PACKAGES:-}
  # Agents leave orphans behind, and something has to collect them.
  init: true
  restart: unless-stopped
  # Time to cancel the running turns and stop their agents in good order.
  stop_grace_period: 30s
  environment:
    REPRISE_NATS_URL: nats://nats-1:4222,nats://nats-2:4222,nats://nats-3:4222
    REPRISE_NATS_USER: reprise
    REPRISE_NATS_PASSWORD: ${REPRISE_NATS_PASSWORD}
    REPRISE_TOKEN: ${REPRISE_TOKEN:?run node deploy/make-env.mjs}
  # The agents' own settings, such as API keys.
  env_file:
    - path: agents.env
      required: false
  # A session can go on at the other host because that has the same working folders, the same
  # session files of the agents, and the same secret settings.
  volumes:
    - ${WORKSPACE:-workspace}:/workspace
    - home:/home/node
  depends_on:
    nats-1: { condition: service_healthy }
    nats-2: { condition: service_healthy }
    nats-3: { condition: service_healthy }

services:
  nats-1:
    <<: *nats
    environment: { <<: *nats-environment, NATS_NAME: nats-1 }
    volumes: ["nats-1:/data"]
  nats-2:
    <<: *nats
    environment: { <<: *nats-environment, NATS_NAME: nats-2 }
    volumes: ["nats-2:/data"]
  nats-3:
    <<: *nats
    environment: { <<: *nats-environment, NATS_NAME: nats-3 }
    volumes: ["nats-3:/data"]
  host-1:
    <<: *host
    ports: ["127.0.0.1:7377:7377"]
  host-2:
    <<: *host
    ports: ["127.0.0.1:7378:7377"]

configs:
  nats:
    file: deploy/nats.conf

volumes:
  nats-1:
  nats-2:
  nats-3:
  home:
  workspace:
