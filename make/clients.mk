# The Python and TypeScript clients, and the examples. They need Python 3.11 and Node 20.19 or later.
# The Go client is part of `make test`.
CLIENTS_BINARY = $(or $(BINARY),$(CURDIR)/bin/$(NAME))
CLIENTS_SERVER = $(if $(BINARY),,build)
CLIENTS_VENV := clients/python/.venv
NPM_CI := npm ci --no-audit --no-fund --no-update-notifier --loglevel=error

.PHONY: test-clients test-python test-typescript test-go-install test-examples install-python-client

test-clients: test-python test-typescript test-go-install test-examples ## Check the clients and run their examples

test-python: install-python-client $(CLIENTS_SERVER) ## Lint, type-check and test the Python client
	$(CLIENTS_VENV)/bin/ruff check clients/python
	$(CLIENTS_VENV)/bin/ruff format --check clients/python
	$(CLIENTS_VENV)/bin/ruff check --isolated --line-length 120 --select B,E,F examples/recording-python examples/trulens
	cd clients/python && .venv/bin/mypy && BINARY="$(CLIENTS_BINARY)" .venv/bin/pytest -q

test-typescript: clients/typescript/node_modules/.package-lock.json $(CLIENTS_SERVER) ## Lint, type-check and test the TypeScript client
	cd clients/typescript && npm run lint && BINARY="$(CLIENTS_BINARY)" npm test

# Builds the Go example in a module of its own, by the commands in docs/guides/clients.md.
test-go-install:
	set -e; module=$$(go list -m); folder=$$(mktemp -d); trap 'rm -r "$$folder"' EXIT; \
	cp examples/recording-go/main.go "$$folder"; cd "$$folder"; go mod init app; \
	go mod edit -require "$$module@v0.0.0" -replace "$$module=$(CURDIR)"; go mod tidy; go build -o app .

# The client is installed afresh each time, since npm would keep its earlier copy.
test-examples: install-python-client examples/trulens/.venv/installed examples/vercel-ai/node_modules/.package-lock.json $(CLIENTS_SERVER) ## Run the examples, TruLens and the Vercel AI SDK against the server
	cd examples/recording-typescript && $(NPM_CI)
	go test -tags examples -count 1 ./clients

# Not editable, so that the tests see what a user would install.
install-python-client: $(CLIENTS_VENV)/installed
	$(CLIENTS_VENV)/bin/pip install -q --disable-pip-version-check ./clients/python

$(CLIENTS_VENV)/installed: clients/python/requirements-dev.txt
examples/trulens/.venv/installed: examples/trulens/requirements.txt
$(CLIENTS_VENV)/installed examples/trulens/.venv/installed:
	python3 -m venv --clear $(@D)
	$(@D)/bin/pip install -q --disable-pip-version-check --no-compile -r $^
	touch $@

clients/typescript/node_modules/.package-lock.json examples/vercel-ai/node_modules/.package-lock.json: %/node_modules/.package-lock.json: %/package-lock.json
	cd $* && $(NPM_CI)
