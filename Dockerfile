FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
ARG VERSION=dev
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /collector-evaluator ./cmd/collector-evaluator

# The image holds no Postgres: set EVALUATOR_DATABASE_URL.
FROM gcr.io/distroless/static-debian13:nonroot
COPY --from=build /collector-evaluator /usr/local/bin/collector-evaluator
# Numeric, so that Kubernetes can verify runAsNonRoot.
USER 65532:65532
EXPOSE 4317 4318 4380
ENTRYPOINT ["collector-evaluator"]
CMD ["serve"]
