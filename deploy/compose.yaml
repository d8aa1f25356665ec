# A night on one machine, in two shards. The report's exit status is the verdict.
#
#   export NIGHT=$(date +%F) RUN_AS=$(id -u):$(id -g)
#   docker compose -f deploy/compose.yaml up
#   docker compose -f deploy/compose.yaml run --rm merge
name: gdbfuzz

x-settings: &settings
  NIGHT: ${NIGHT:?set it to a date such as 2031-01-31}
  SHARDS: 2
  KEEP_NIGHTS: ${KEEP_NIGHTS:-14}

x-container: &container
  build:
    context: ..
    args:
      ENGINES: ${DATABASE:-falkordb}
  # Built from the cache on each start, so that the image always has DATABASE.
  pull_policy: build
  entrypoint: [tini, -g, --, gdbfuzz-night]
  user: ${RUN_AS:-1000:1000}
  volumes: [../logs:/work/logs]
  # Neo4j loads native libraries that it unpacks there.
  tmpfs: ["/tmp:exec"]
  read_only: true
  network_mode: none
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  mem_limit: 6g
  stop_grace_period: 30s

x-shard: &shard
  <<: *container
  # A shard that was cut short or killed goes on. One that has ended only repeats its verdict.
  restart: on-failure:2
  command: [shard, -db, "${DATABASE:-falkordb}", --duration, "${DURATION:-6h}"]

services:
  shard-1:
    <<: *shard
    environment: {<<: *settings, SHARD_INDEX: 0}
  shard-2:
    <<: *shard
    environment: {<<: *settings, SHARD_INDEX: 1}
  merge:
    <<: *container
    # `up` leaves it out.
    profiles: [merge]
    command: [merge]
    environment: *settings
