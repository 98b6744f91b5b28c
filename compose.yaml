# Hagaki with SQLite and MinIO, at http://127.0.0.1:4310. `docker compose up`
# prints the link that makes the first administrator. The variables below may
# be set in a file named .env. With HAGAKI_DOMAIN=chat.example.org it is at
# https://chat.example.org instead, and takes ports 443 and 80.
name: hagaki

services:
  hagaki:
    extends: { file: deploy/ports.yaml, service: "local${HAGAKI_DOMAIN:+-and-public}" }
    build: .
    command: [serve]
    environment:
      HAGAKI_LISTEN: 0.0.0.0:4310
      HAGAKI_DATA: /data
      HAGAKI_DOMAIN: ${HAGAKI_DOMAIN:-}
      HAGAKI_PUBLIC_URL: ${HAGAKI_PUBLIC_URL:-http${HAGAKI_DOMAIN:+s}://${HAGAKI_DOMAIN:-127.0.0.1:4310}}
      HAGAKI_S3_ENDPOINT: http://minio:9000
      HAGAKI_S3_BUCKET: hagaki
      HAGAKI_S3_ACCESS_KEY: hagaki
      HAGAKI_S3_SECRET_KEY: ${MINIO_PASSWORD:-only-on-the-compose-network}
    volumes: [hagaki:/data]
    depends_on:
      minio: { condition: service_healthy }
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:4310/readyz"]
      interval: 5s
      start_period: 30s
    stop_grace_period: 30s
    restart: unless-stopped

  minio:
    # MinIO's own images can no longer be pulled. Silo is its maintained fork.
    image: ${MINIO_IMAGE:-pgsty/silo:RELEASE.2026-11-12T00-00-00Z@sha256:c20d112390b9a9ce8c11b8af95ad35bcaa62f4759663c09c936cd8d2b511f329}
    command: [server, /data, --address, ":9000"]
    environment:
      MINIO_ROOT_USER: hagaki
      MINIO_ROOT_PASSWORD: ${MINIO_PASSWORD:-only-on-the-compose-network}
      MINIO_BROWSER: "off"
      MINIO_UPDATE: "off"
    volumes: [minio:/data]
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:9000/minio/health/cluster"]
      interval: 5s
      start_period: 30s
    restart: unless-stopped

volumes:
  hagaki:
  minio:
