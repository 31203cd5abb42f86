# Once, to make .env:       tools/make-secrets.sh
# The whole stack on CPUs:  docker compose up
# On GPUs:                  docker compose -f docker-compose.yml -f docker-compose.gpu.yml up
# Only the gateway and its participants' port are published, and on loopback.

x-token: &token
  CONTRASENT_TOKEN: ${CONTRASENT_TOKEN:?run tools/make-secrets.sh once}

x-lasting: &lasting
  restart: unless-stopped
  logging:
    driver: json-file
    options: { max-size: 10m, max-file: "2" }

x-health: &health
  test:
    - CMD
    - python
    - -c
    - import httpx; httpx.get("http://127.0.0.1:8000/ready", trust_env=False).raise_for_status()
  interval: 10s
  timeout: 10s
  retries: 5
  start_period: 30m # a model's first start downloads it

x-scoring: &scoring
  <<: *lasting
  build: { context: ., args: { EXTRAS: scoring, TORCH_INDEX: "${TORCH_INDEX:-}" } }
  init: true
  healthcheck: *health
  environment:
    <<: *token
    CONTRASENT_PRECISION: ${PRECISION:-float32}
    HF_TOKEN:
    OMP_WAIT_POLICY: PASSIVE # idle threads would spin, and starve the other services
  volumes:
    - models:/models

x-light: &light
  <<: *lasting
  build: { context: ., args: { EXTRAS: "gateway,worker" } }
  init: true
  healthcheck: *health

x-wiring: &wiring
  <<: *token
  CONTRASENT_BROKER_URL: redis://:${REDIS_PASSWORD:?run tools/make-secrets.sh once}@redis:6379/0

services:
  gateway:
    <<: *light
    command: gateway --host 0.0.0.0 --port 8000
    environment:
      <<: *wiring
      CONTRASENT_SERVICES: >-
        openai-community/gpt2=http://gpt2:8000
        FacebookAI/roberta-base=http://roberta:8000
        google-t5/t5-small=http://t5:8000
        google-bert/bert-base-uncased=http://bert:8000
        HuggingFaceTB/SmolLM2-1.7B-Instruct=http://judge:8000
      CONTRASENT_DATABASE_URL: postgresql://contrasent@postgres:5432/contrasent
      PGPASSWORD: &postgres-password ${POSTGRES_PASSWORD:?run tools/make-secrets.sh once}
      CONTRASENT_MODELS: openai-community/gpt2,FacebookAI/roberta-base,google-t5/t5-small
      CONTRASENT_PARTICIPANTS_URL: ${PARTICIPANTS_URL:-}
      CONTRASENT_PROPOSER: google-bert/bert-base-uncased
      CONTRASENT_JUDGE: HuggingFaceTB/SmolLM2-1.7B-Instruct
    ports:
      - ${GATEWAY_HOST:-127.0.0.1}:${GATEWAY_PORT:-8000}:8000
      - ${PARTICIPANTS_HOST:-127.0.0.1}:8100:8100
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_healthy }

  worker:
    <<: *light
    command: worker --health-port 8000
    environment:
      <<: *wiring
      CONTRASENT_GATEWAY_URL: http://gateway:8000
      CONTRASENT_SLOTS: ${SLOTS:-1}
    depends_on:
      gateway: { condition: service_healthy }
      redis: { condition: service_healthy }

  gpt2:
    <<: *scoring
    command: serve --model openai-community/gpt2 --host 0.0.0.0 --port 8000

  roberta:
    <<: *scoring
    command: serve --model FacebookAI/roberta-base --host 0.0.0.0 --port 8000

  t5:
    <<: *scoring
    command: serve --model google-t5/t5-small --host 0.0.0.0 --port 8000

  bert:
    <<: *scoring
    command: serve --model google-bert/bert-base-uncased --host 0.0.0.0 --port 8000

  judge:
    <<: *scoring
    command: serve --model HuggingFaceTB/SmolLM2-1.7B-Instruct --host 0.0.0.0 --port 8000

  redis:
    <<: *lasting
    image: redis:8-alpine
    # Its messages only wake the workers, so it keeps nothing on disk.
    # Redis wipes its command line as it starts, so `ps` does not show the password.
    command:
      [redis-server, --port, "6379", --save, "", --appendonly, "no",
       --requirepass, &redis-password "${REDIS_PASSWORD:?run tools/make-secrets.sh once}"]
    environment:
      REDISCLI_AUTH: *redis-password
    healthcheck:
      test: [CMD, redis-cli, -e, -h, 127.0.0.1, -p, "6379", ping]
      interval: 5s

  postgres:
    <<: *lasting
    image: postgres:15-alpine
    environment:
      POSTGRES_USER: contrasent
      POSTGRES_PASSWORD: *postgres-password
      POSTGRES_DB: contrasent
    healthcheck:
      # Over TCP, which the image opens only once it has made the database.
      test: [CMD, pg_isready, -h, 127.0.0.1, -p, "5432", -U, contrasent]
      interval: 5s
      start_period: 1m
    volumes:
      - jobs:/var/lib/postgresql/data

volumes:
  jobs:
  models:
