PROMTOOL ?= promtool

.PHONY: test-alerts

test-alerts: ## Check and test the Prometheus alert rules (needs promtool)
	$(PROMTOOL) check rules deploy/prometheus/alerts.yaml
	$(PROMTOOL) test rules deploy/prometheus/*_test.yaml
