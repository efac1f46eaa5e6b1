# BENCH holds flags, such as BENCH="--scale 0.1 --only throughput,disk".
PEERS ?= bin/peers
PHOENIX := $(PEERS)/phoenix-20.26.1
MLFLOW := $(PEERS)/mlflow-3.18.2
UV := $(PEERS)/uv-0.13.15

.PHONY: bench bench-peers

bench: build ## Measure the binary against its targets (BENCH=--help lists the flags)
	go run ./tools/bench --binary bin/$(NAME) $(BENCH)

bench-peers: build $(PHOENIX)/installed $(MLFLOW)/installed ## Compare throughput with Phoenix and MLflow, installed under PEERS
	go run ./tools/bench --binary bin/$(NAME) --only throughput,disk,phoenix,mlflow \
		--phoenix $(PHOENIX)/bin/phoenix --mlflow $(MLFLOW)/bin/mlflow $(BENCH)

$(UV)/bin/uv:
	python3 -m venv $(UV)
	$(UV)/bin/pip install --quiet uv==$(lastword $(subst -, ,$(UV)))

# Phoenix does not bound these two, and fails to import with the versions that uv would pick.
$(PEERS)/phoenix-%/installed: | $(UV)/bin/uv
	$(UV)/bin/uv venv --quiet --clear --python python3 $(@D)
	$(UV)/bin/uv pip install --quiet --python $(@D) 'arize-phoenix[pg]==$*' 'opentelemetry-instrumentation>=0.54b0' 'opentelemetry-sdk<1.45'
	touch $@

$(PEERS)/mlflow-%/installed: | $(UV)/bin/uv
	$(UV)/bin/uv venv --quiet --clear --python python3 $(@D)
	$(UV)/bin/uv pip install --quiet --python $(@D) mlflow==$* psycopg2-binary
	touch $@
