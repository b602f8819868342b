# Copy example.env to .env and fill it in. docs/deploy.md has the steps.
name: labelsift

x-labelsift: &labelsift
  image: labelsift
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  init: true
  restart: unless-stopped

services:
  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_DB: labelstudio
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in deploy/.env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --username=postgres, --host=127.0.0.1]
      interval: 5s
      retries: 20

  label-studio:
    image: heartexlabs/label-studio:1.23.2
    restart: unless-stopped
    depends_on:
      database:
        condition: service_healthy
    environment:
      DJANGO_DB: default
      POSTGRE_HOST: database
      POSTGRE_PORT: "5432"
      POSTGRE_NAME: labelstudio
      POSTGRE_USER: postgres
      POSTGRE_PASSWORD: ${POSTGRES_PASSWORD}
      LABEL_STUDIO_HOST: &public-url ${LABEL_STUDIO_PUBLIC_URL:-http://localhost:8080}
      # Behind an HTTPS proxy, sign-in is refused unless its origin is trusted.
      CSRF_TRUSTED_ORIGINS: *public-url
      SESSION_COOKIE_SECURE: ${SESSION_COOKIE_SECURE:-0}
      # The first account is made at the start. Everyone else needs an invitation.
      DISABLE_SIGNUP_WITHOUT_LINK: "true"
      LABEL_STUDIO_USERNAME: ${LABEL_STUDIO_USERNAME:?Set it in deploy/.env}
      LABEL_STUDIO_PASSWORD: ${LABEL_STUDIO_PASSWORD:?Set it in deploy/.env}
      COLLECT_ANALYTICS: "false"
      # Without it, each import of predictions recounts the whole project.
      fflag_fix_back_4620_memory_efficient_predictions_import_08012025_short: "true"
    ports:
      - 127.0.0.1:8080:8080
    volumes:
      - label-studio:/label-studio/data

  labelsift:
    <<: *labelsift
    depends_on: [label-studio]
    # Every setting in .env reaches labelsift, except those below.
    env_file: .env
    environment:
      LABEL_STUDIO_URL: http://label-studio:8080
      LABELSIFT_LABEL_STUDIO_PUBLIC_URL: *public-url
      LABELSIFT_FAST_IMPORT: "true"
      LABELSIFT_HOME: /var/lib/labelsift
      POSTGRES_PASSWORD: ""
      LABEL_STUDIO_PASSWORD: ""
    networks: [default, cluster]
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - labelsift:/var/lib/labelsift
    # Time to hand every queue back.
    stop_grace_period: 2m
    healthcheck:
      # A proxy that is set for outside hosts would get this request too.
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:9090/health', trust_env=False).raise_for_status()"]
      interval: 30s
      start_period: 30s

  scheduler:
    <<: *labelsift
    profiles: [gpu]
    command: [dask, scheduler, --no-dashboard]
    networks: [cluster]

  gpu-worker:
    <<: *labelsift
    profiles: [gpu]
    # Dask's nanny would hold the arithmetic to one core. Compose restarts the worker in its place.
    command: [dask, worker, "tcp://scheduler:8786", --no-nanny, --nthreads=1, --memory-limit=0, --no-dashboard]
    networks: [cluster]
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]

networks:
  # Whoever reaches the scheduler can run code on its workers, so only labelsift does.
  cluster:
    internal: true

volumes:
  database:
  label-studio:
  labelsift:
