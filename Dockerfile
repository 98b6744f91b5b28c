FROM golang:1.26-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
# Without nodynamic the HEIC and AVIF decoders would make the binary need a C library.
ARG TAGS=nodynamic
RUN CGO_ENABLED=0 go build -trimpath -tags "$TAGS" -ldflags "-s -w" -o /hagaki ./cmd/hagaki

# This Debian's ffmpeg is the one that the tests run; it makes posters and playable copies of clips.
# Push and --domain need the root certificates, and the health check wget.
FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates ffmpeg wget \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 4310 --user-group --no-create-home hagaki \
    && install -d -o hagaki -g hagaki /data
COPY --from=build /hagaki /usr/local/bin/hagaki
USER 4310:4310
ENV HAGAKI_LISTEN=0.0.0.0:4310 HAGAKI_DATA=/data
VOLUME /data
EXPOSE 4310 443 80
ENTRYPOINT ["hagaki"]
CMD ["serve"]
