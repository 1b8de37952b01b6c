# `browse-url serve` with Chromium and fonts. docs/serve.md says how to run it.
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --all-features

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates chromium fonts-liberation \
        fonts-noto-cjk fonts-noto-color-emoji fonts-noto-core tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 browse \
    && install -d -o browse /data
COPY --from=build /source/target/release/browse-url /usr/local/bin/
USER browse
ENV BROWSE_URL_HOME=/data
WORKDIR /data
# ONNX Runtime, for the detector. A new named volume starts as a copy of /data.
RUN browse-url setup
VOLUME /data
EXPOSE 8737
# tini reaps the browser's orphans, and passes SIGTERM on.
ENTRYPOINT ["tini", "--", "browse-url", "serve", "--listen", "0.0.0.0:8737"]
