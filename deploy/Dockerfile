# From the top of the repository: docker build -f deploy/Dockerfile -t firn:0.1.0 .
#
# Debian 13, because nng can limit its threads only from 1.7 on. An older one starts more than one
# for each of the node's cores, whatever the container's quota.
FROM gcc:16-trixie AS build
RUN sed -i 's/trixie-updates/& trixie-backports/' /etc/apt/sources.list.d/debian.sources \
    && apt-get update \
    && apt-get install -y --no-install-recommends cmake/trixie-backports
RUN apt-get update && apt-get install -y --no-install-recommends \
        libc6-dev ninja-build pkg-config dpkg-dev file protobuf-compiler \
        protobuf-c-compiler libprotobuf-c-dev libnng-dev libmbedtls-dev libhiredis-dev \
        libconfig-dev libevent-dev libnghttp2-dev libssl-dev libjansson-dev
COPY . /source
RUN cmake -S /source -B /build -G Ninja -DCMAKE_INSTALL_PREFIX=/usr \
    && cmake --build /build --target package

FROM debian:trixie-slim
COPY --from=build /build/*.deb /tmp/
# The package brings the libraries, tzdata and the certificate authorities.
RUN apt-get update && apt-get install -y --no-install-recommends /tmp/*.deb \
    && rm -rf /tmp/*.deb /var/lib/apt/lists/*
# As these are not loopback, firnd will not start without tokens or FIRN_AUTH_ANONYMOUS=true.
ENV FIRN_LISTEN=tcp://0.0.0.0:7470 FIRN_HTTP=0.0.0.0:7471 FIRN_GRPC=0.0.0.0:7472
USER 65532:65532
EXPOSE 7470 7471 7472
ENTRYPOINT ["firnd"]
