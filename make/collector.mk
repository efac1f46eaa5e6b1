OTELCOL_SOURCES := $(wildcard tools/otelcol/*)

.PHONY: otelcol test-collector

otelcol: bin/tools/otelcol ## Build an OpenTelemetry Collector for tests, bin/tools/otelcol

bin/tools/otelcol: $(OTELCOL_SOURCES)
	go build -C tools/otelcol -ldflags "-s -w" -o "$(CURDIR)/$@" .

bin/tools/otelcol-nokafka: $(OTELCOL_SOURCES)
	go build -C tools/otelcol -ldflags "-s -w" -tags nokafka -o "$(CURDIR)/$@" .

test-collector: bin/tools/otelcol-nokafka ## Test with a real Collector before and after the server
	OTELCOL="$(CURDIR)/$<" go test -count 1 -run ^TestCollector ./test/e2e/otlp
