name: collector-evaluator

services:
  postgres:
    image: postgres:18
    environment:
      POSTGRES_USER: evaluator
      POSTGRES_DB: evaluator
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-evaluator}
    command: [postgres, -c, shared_buffers=256MB, -c, max_wal_size=8GB, -c, wal_compression=lz4, -c, jit=off]
    shm_size: 256mb
    healthcheck:
      # Over TCP, because the image's set-up server already answers on the socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=evaluator, --dbname=evaluator]
      interval: 2s
      timeout: 3s
      retries: 30
    volumes:
      - postgres:/var/lib/postgresql
    restart: unless-stopped

  evaluator:
    build: .
    # --insecure is safe only while the ports below are published on loopback.
    command: [serve, --grpc, "0.0.0.0:4317", --http, "0.0.0.0:4318", --web, "0.0.0.0:4380", --allowed-hosts, evaluator, --insecure]
    environment:
      EVALUATOR_DATABASE_URL: postgres://evaluator@postgres:5432/evaluator?sslmode=disable
      # Apart from the URL, so that no character of it needs escaping.
      PGPASSWORD: ${POSTGRES_PASSWORD:-evaluator}
    ports:
      - 127.0.0.1:4317:4317
      - 127.0.0.1:4318:4318
      - 127.0.0.1:4380:4380
    depends_on:
      postgres:
        condition: service_healthy
    read_only: true
    cap_drop: [ALL]
    stop_grace_period: 30s
    restart: unless-stopped

volumes:
  postgres:
