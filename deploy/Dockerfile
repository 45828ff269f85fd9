# From the repository's root:
#
#     docker build -f deploy/Dockerfile -t throng:local .

FROM debian:bookworm-slim AS build
WORKDIR /src
COPY scripts/packages.sh scripts/
RUN scripts/packages.sh install build \
    && apt-get -qq install -y --no-install-recommends make
COPY . .
RUN make -s -j"$(nproc)" CFLAGS=-O2 LDFLAGS=-s BUILD=/out /out/throng
# The program itself says which packages it needs, so there is no second list to keep.
RUN readelf -d /out/throng > /out/dynamic-section \
    && sed -n 's|.*(NEEDED).*\[\(.*\)\]|*/\1|p' /out/dynamic-section \
        | xargs dpkg-query --search > /out/owners \
    && cut -d: -f1 /out/owners | sort -u > /out/packages

FROM debian:bookworm-slim
COPY --from=build /out/packages /usr/local/share/throng/packages
RUN apt-get -qq update \
    && DEBIAN_FRONTEND=noninteractive apt-get -qq install -y --no-install-recommends \
        ca-certificates $(cat /usr/local/share/throng/packages) \
    && apt-get clean \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 10001 throng \
    && useradd --uid 10001 --gid 10001 --home-dir /data --shell /usr/sbin/nologin throng \
    && install -d -o 10001 -g 10001 /data
COPY --from=build /out/throng /usr/local/bin/throng
ENV HF_HOME=/data/huggingface
WORKDIR /data
# A number, since Kubernetes cannot tell from a name that the user is not root.
USER 10001:10001
ENTRYPOINT ["throng"]
CMD ["--help"]
