# Two nodes on PostgreSQL and MinIO behind nginx, at http://127.0.0.1:4310:
#   docker compose -f compose.cluster.yaml up
# POSTGRES_PASSWORD goes into a URL, so keep it to letters, digits and dashes.
name: hagaki-cluster

x-node: &node
  build: .
  command: [serve]
  environment:
    HAGAKI_LISTEN: 0.0.0.0:4310
    # Only uploads in progress are kept here.
    HAGAKI_DATA: /data
    HAGAKI_PUBLIC_URL: ${HAGAKI_PUBLIC_URL:-http://127.0.0.1:4310}
    HAGAKI_DATABASE: postgres://hagaki:${POSTGRES_PASSWORD:-only-on-the-compose-network}@postgres:5432/hagaki?sslmode=disable
    HAGAKI_S3_ENDPOINT: http://minio:9000
    HAGAKI_S3_BUCKET: hagaki
    HAGAKI_S3_ACCESS_KEY: hagaki
    HAGAKI_S3_SECRET_KEY: ${MINIO_PASSWORD:-only-on-the-compose-network}
    # Docker picks the network from these ranges, and no node has a published port.
    HAGAKI_TRUSTED_PROXY: 172.16.0.0/12,192.168.0.0/16
  volumes: [/data]
  depends_on:
    postgres: { condition: service_healthy }
    minio: { condition: service_healthy }
  healthcheck:
    test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:4310/readyz"]
    interval: 5s
    start_period: 30s
  stop_grace_period: 30s
  restart: unless-stopped

services:
  node1: *node
  node2: *node

  proxy:
    image: nginx:1.28-alpine
    ports: ["127.0.0.1:4310:8080"]
    volumes: ["./deploy/nginx-cluster.conf:/etc/nginx/conf.d/default.conf:ro"]
    # nginx looks the nodes up once, so it restarts when they are replaced.
    depends_on:
      node1: { condition: service_healthy, restart: true }
      node2: { condition: service_healthy, restart: true }
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/readyz"]
      interval: 5s
    restart: unless-stopped

  postgres:
    image: postgres:18
    environment:
      POSTGRES_USER: hagaki
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-only-on-the-compose-network}
      POSTGRES_DB: hagaki
    volumes: [postgres:/var/lib/postgresql]
    healthcheck:
      # Over TCP, which the image's first-run server does not offer.
      test: [CMD, pg_isready, --dbname, "postgres://hagaki@127.0.0.1:5432/hagaki"]
      interval: 5s
      start_period: 30s
    restart: unless-stopped

  minio:
    extends: { file: compose.yaml, service: minio }

volumes:
  minio:
  postgres:
