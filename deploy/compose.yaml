# Untested: this file has not been run.
# Two replicas on one PostgreSQL. Put your config beside it as sidereal.yaml, with
#   store: "${STORE_URL}"
#   server: { host: 0.0.0.0, token: "${API_TOKEN}" }
# and in .env the variables that it uses: POSTGRES_PASSWORD (letters and digits, since it goes into a URL), API_TOKEN,
# and SIDEREAL_OPERATOR_SECRET if it fires workers. Then: docker compose up --build
name: sidereal

x-replica: &replica
  build: ..
  command: [run, --config, /etc/sidereal/sidereal.yaml]
  env_file: .env
  environment:
    STORE_URL: postgres://sidereal:${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}@postgres/sidereal
  volumes:
    - { type: bind, source: ./sidereal.yaml, target: /etc/sidereal/sidereal.yaml, read_only: true }
  depends_on:
    postgres: { condition: service_healthy }
  restart: unless-stopped
  healthcheck:
    test: [CMD, node, -e, "fetch('http://127.0.0.1:7800/ready').then(({ ok }) => process.exit(ok ? 0 : 1))"]
    interval: 10s
    start_period: 30s

services:
  replica-1:
    <<: *replica
    ports: ["127.0.0.1:7801:7800"]

  replica-2:
    <<: *replica
    ports: ["127.0.0.1:7802:7800"]

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: sidereal
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    restart: unless-stopped
    healthcheck:
      # Over TCP, since the server that first sets up the database listens only on a socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=sidereal]
      interval: 2s
      retries: 30

volumes:
  postgres:
