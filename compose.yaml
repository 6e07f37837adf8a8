# Warmer on a Redis that syncs every write. docs/deploying.md has the commands.
name: warmer
services:
  warmer:
    build: .
    environment:
      WARMER_ADMIN_KEYS: ${WARMER_API_KEY:?make one with `openssl rand -hex 24`}
      WARMER_REDIS_URL: redis://redis:6379
    # Other machines should come in only over TLS, since the key travels with every call.
    ports: ["127.0.0.1:50051:50051"]
    networks: [default, store]
    depends_on:
      redis: {condition: service_healthy}
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 30s
    restart: unless-stopped

  redis:
    image: docker.io/library/redis:8
    command: [redis-server, --appendonly, "yes", --appendfsync, always, --save, "", --maxmemory-policy, noeviction]
    volumes: ["redis:/data"]
    networks: [store]
    healthcheck:
      # While it loads its data, Redis answers with an error, for which -e fails.
      test: [CMD, redis-cli, -e, ping]
      interval: 2s
      start_period: 10m
    restart: unless-stopped

networks:
  store: {internal: true}

volumes:
  redis:
