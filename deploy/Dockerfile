# From the repository's root: docker build -f deploy/Dockerfile -t skillmoat .
FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY cmd cmd
COPY internal internal
RUN go build -trimpath -tags netgo,osusergo,sqlite_omit_load_extension -ldflags '-s -w -extldflags -static' -o /skillmoat ./cmd/skillmoat \
	&& mkdir /data

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /skillmoat /skillmoat
COPY --from=build --chown=nonroot:nonroot /data /data
VOLUME /data
EXPOSE 8470
ENTRYPOINT ["/skillmoat", "serve", "--data", "/data", "--listen", ":8470"]
