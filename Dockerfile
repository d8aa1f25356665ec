# docker build -t gdbfuzz .
# docker run --rm --init -v gdbfuzz-cache:/home/gdbfuzz/.cache -v "$PWD/logs:/work/logs" gdbfuzz -db falkordb
#
# The image holds no server. gdbfuzz installs each engine into the cache on first use.

FROM rust:1.95-trixie AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path . --root /usr/local

FROM debian:trixie-slim
# Neo4j and JanusGraph need Java and Maven. FalkorDB, Kuzu and Ladybug need the rest.
RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        ca-certificates libgomp1 maven openjdk-21-jre-headless python3-pip redis-server \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 gdbfuzz \
    && install -d -o gdbfuzz /home/gdbfuzz/.cache /work /work/logs
COPY --from=build /usr/local/bin/gdbfuzz /usr/local/bin/
USER gdbfuzz
WORKDIR /work
ENTRYPOINT ["gdbfuzz"]
