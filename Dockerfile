FROM golang:1.26-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
# Without nodynamic the HEIC and AVIF decoders would make the binary need a C library.
ARG TAGS=nodynamic
RUN CGO_ENABLED=0 go build -trimpath -tags "$TAGS" -ldflags "-s -w" -o /hagaki ./cmd/hagaki

# Alpine supplies the root certificates that push needs, and wget for the health check.
FROM alpine:3.22
RUN adduser -D -H -u 4310 hagaki && mkdir /data && chown hagaki:hagaki /data
COPY --from=build /hagaki /usr/local/bin/hagaki
USER 4310:4310
ENV HAGAKI_LISTEN=0.0.0.0:4310 HAGAKI_DATA=/data
VOLUME /data
EXPOSE 4310
ENTRYPOINT ["hagaki"]
CMD ["serve"]
