# The stock gateway, with etcd support. From the repository's root:
#   docker build -f deploy/Dockerfile -t sightline .
FROM rust:1.95-bookworm AS build
RUN apt-get update && apt-get install -y --no-install-recommends protobuf-compiler libprotobuf-dev
WORKDIR /source
COPY . .
RUN cargo build --profile dist --locked -p sightline-cli --features etcd

FROM debian:bookworm-slim
# The gateway verifies an identity service, or the game's verifier, against the system's authorities.
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/*
COPY --from=build /source/target/dist/sightline /usr/local/bin/
USER 65532:65532
ENTRYPOINT ["sightline"]
