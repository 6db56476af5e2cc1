# Two replicas on PostgreSQL, behind Caddy, which gets the certificate for SKILLMOAT_HOST. See docs/server.md.
name: skillmoat

services:
  server:
    build: {context: .., dockerfile: deploy/Dockerfile}
    command: [--url, "https://${SKILLMOAT_HOST:?set it to the server's name}", --key-file, /run/secrets/master.key]
    environment:
      SKILLMOAT_DATABASE: postgres://skillmoat@database/skillmoat
      PGPASSWORD: ${DATABASE_PASSWORD:?set it to a random text}
    secrets: [master.key]
    deploy: {replicas: 2}
    depends_on:
      database: {condition: service_healthy}
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 30s
    restart: unless-stopped

  database:
    image: postgres:17
    environment:
      POSTGRES_USER: skillmoat
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD}
    healthcheck: {test: [CMD, pg_isready, -h, 127.0.0.1, -U, skillmoat], interval: 2s, retries: 30}
    volumes: ["database:/var/lib/postgresql/data"]
    restart: unless-stopped

  proxy:
    image: caddy:2
    configs: [{source: Caddyfile, target: /etc/caddy/Caddyfile}]
    ports: ["80:80", "443:443"]
    volumes: ["certificates:/data"]
    restart: unless-stopped

configs:
  Caddyfile:
    content: |
      ${SKILLMOAT_HOST} {
        respond /metrics 404
        reverse_proxy {
          dynamic a server 8470
          lb_try_duration 5s
        }
      }

secrets:
  master.key: {file: ./master.key}

volumes:
  database:
  certificates:
