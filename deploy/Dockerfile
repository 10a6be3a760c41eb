# From the top of the source tree: docker build -f deploy/Dockerfile -t mailseek:0.1.0 .
FROM debian:12-slim AS build
# tools/package fetches GCC and CMake with it, as Debian 12's are too old.
COPY --from=mambaorg/micromamba:2 /bin/micromamba /usr/local/bin/
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates
COPY . /src
RUN /src/tools/package

FROM debian:12-slim
RUN --mount=from=build,source=/src/build-package,target=/packages \
    apt-get update && \
    apt-get install -y --no-install-recommends /packages/mailseek_*.deb ca-certificates && \
    rm -rf /var/lib/apt/lists/* && \
    install -d -m 0700 -o 5000 -g 5000 /var/lib/mailseek /run/mailseek
# A number, so that Kubernetes can tell that it is not root. It is the chart's default too.
USER 5000:5000
EXPOSE 9106 9107
ENTRYPOINT ["mailseekd"]
CMD ["-c", "/etc/mailseek/mailseek.yaml"]
