HELM_VERSION := 4.2.0
PINNED_HELM := bin/tools/helm-$(HELM_VERSION)/bin/helm
HELM ?= $(PINNED_HELM)
CHART_RULES := deploy/helm/collector-evaluator/files/alerts.yaml

.PHONY: test-helm chart-rules

test-helm: $(filter $(PINNED_HELM),$(HELM)) ## Lint and render the Helm chart, and run what it renders (needs micromamba, or HELM=path)
	HELM="$(if $(findstring /,$(HELM)),$(abspath $(HELM)),$(HELM))" go test -count 1 -v -run '^TestChart' ./test/e2e/deploy

$(PINNED_HELM):
	micromamba create -q -y -p "$(CURDIR)/$(@:/bin/helm=)" -c conda-forge kubernetes-helm=$(HELM_VERSION)

chart-rules: ## Copy the Prometheus alert rules into the Helm chart
	cp deploy/prometheus/alerts.yaml $(CHART_RULES)
