# docker build -t gdbfuzz --build-arg ENGINES="falkordb@4.22.1 neo4j" .
# docker run --rm --network none -v gdbfuzz:/work/logs gdbfuzz -db falkordb --duration 8h
#
# deploy/README.md has the rest.

FROM rust:1.95-trixie AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path . --root /usr/local

FROM debian:trixie-slim AS runtime
# Neo4j, JanusGraph and TinkerGraph need Java, and ArcadeDB its compiler too. FalkorDB needs Redis and
# OpenMP, and Kuzu and Ladybug need Python.
# Without a network the host name is in no file, and the Java servers do not start unless it resolves.
# Debian serves only the newest version of a package, so a pinned one would break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        ca-certificates libgomp1 libnss-myhostname openjdk-21-jdk-headless python3 redis-server tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 gdbfuzz \
    && install -d -o gdbfuzz -g gdbfuzz /work /work/logs
ENV GDBFUZZ_CACHE_DIR=/opt/gdbfuzz LANG=C.UTF-8

# The engines link to the runtime's Python and libraries, so they are installed on top of it.
FROM runtime AS engines
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends maven python3-pip \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /usr/local/bin/gdbfuzz /usr/local/bin/
ARG ENGINES="age arcadedb falkordb janusgraph kuzu ladybug neo4j tinkergraph"
# hadolint ignore=SC2086
RUN mkdir "$GDBFUZZ_CACHE_DIR" && gdbfuzz install $ENGINES

FROM runtime
COPY --from=engines /opt/gdbfuzz /opt/gdbfuzz
COPY --from=build /usr/local/bin/gdbfuzz /usr/local/bin/
COPY deploy/gdbfuzz-night /usr/local/bin/
USER 1000:1000
WORKDIR /work
VOLUME /work/logs
ENTRYPOINT ["tini", "--", "gdbfuzz"]
