# DATA is the folder that docs/developers/measurements.md describes. The first run of test-embeddings
# downloads ONNX Runtime and all-MiniLM-L6-v2, and needs python3.
EMBEDDINGS_ENV ?= $(HOME)/.cache/collector-evaluator/embeddings
TOPIC_TESTS = DATA="$(abspath $(or $(DATA),$(error set DATA to the folder that docs/developers/measurements.md describes)))" \
	$(1) go test -tags figures -count 1 -v ./internal/quality/topics -run

.PHONY: topic-figures test-embeddings

topic-figures: ## Measure topics against the labelled conversations in DATA
	$(call TOPIC_TESTS) TestFigures

test-embeddings: $(EMBEDDINGS_ENV)/installed ## Find Banking77's topics with a real embedding model
	$(call TOPIC_TESTS,"$(EMBEDDINGS_ENV)/bin/python" internal/quality/topics/testdata/with_minilm.py) TestEmbeddingsOfARealModel

$(EMBEDDINGS_ENV)/installed:
	python3 -m venv "$(EMBEDDINGS_ENV)"
	"$(EMBEDDINGS_ENV)/bin/pip" install -q onnxruntime==1.32.0 tokenizers==0.22.1
	touch "$@"

.PHONY: bench-topics
bench-topics: ## Time a refit of 100,000 stored conversations, with ingest going on
	go test -run '^$$' -bench Refit -benchtime 1x -timeout 20m ./test/e2e/topics
