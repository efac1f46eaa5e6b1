# A target with a "##" comment is listed by `make help`. make/*.mk adds more.

NAME := collector-evaluator
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
GO_BUILD = CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.version=$(VERSION)"

LINT_VERSION := v2.15.0
PINNED_LINT := bin/tools/$(LINT_VERSION)/golangci-lint
GOLANGCI_LINT ?= $(PINNED_LINT)

.PHONY: help build quick test race vet lint dist clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "%-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/collector-evaluator
	$(GO_BUILD) -o bin/$(NAME) ./cmd/$(NAME)

quick: ## Run all but the whole-binary, browser and slow tests
	go test -short ./...

test: ## Run every test
	go test ./...

# The detector makes a test several times dearer. Of the whole-binary tests, it gets only
# those that set work against other work: replicas, judge calls and budgets, and erasure.
# It would make DEFLATE a hundred times slower, and large requests would miss their deadline.
race: export GOFLAGS := $(shell go env GOFLAGS) -gcflags=github.com/klauspost/compress/flate=-race=false
race: ## Run the quick tests and those about concurrency under the race detector
	go test -race -short $$(go list ./... | grep -v /test/)
	go test -race -timeout 20m ./test/e2e/replicas ./test/e2e/judging ./test/e2e/privacy

vet: ## Run go vet
	go vet ./...

lint: $(filter $(PINNED_LINT),$(GOLANGCI_LINT)) ## Run golangci-lint (GOLANGCI_LINT=path to use your own)
	$(GOLANGCI_LINT) run ./...

$(PINNED_LINT):
	GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

dist: ## Build release archives and their checksums in dist/
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*}; arch=$${platform#*/}; folder=$(NAME)_$(VERSION)_$${os}_$$arch; \
		GOOS=$$os GOARCH=$$arch $(GO_BUILD) -o dist/$$folder/$(NAME) ./cmd/$(NAME); \
		cp -R LICENSE README.md docs dist/$$folder; \
		tar -C dist -czf dist/$$folder.tar.gz $$folder; \
		rm -r dist/$$folder; \
	done
	cd dist && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) *.tar.gz > checksums.txt

clean: ## Remove bin/ and dist/
	rm -rf bin dist

include $(wildcard make/*.mk)
