# Runs every judged metric against a real model server. The first run downloads
# llama.cpp and a small model into JUDGE_CACHE, and needs micromamba, curl and python3.
# With JUDGE_URL, JUDGE_MODEL and JUDGE_KEY it calls that server instead.
export JUDGE_URL JUDGE_MODEL JUDGE_KEY
JUDGE_CACHE  ?= $(HOME)/.cache/collector-evaluator/judge
LLAMA_SERVER ?= $(JUDGE_CACHE)/env/bin/llama-server
LLAMA_MODEL  ?= $(JUDGE_CACHE)/smollm2-135m-instruct.gguf

.PHONY: test-judge bench-judge

test-judge: $(if $(JUDGE_URL),,$(LLAMA_SERVER) $(LLAMA_MODEL)) ## Run every judged metric against llama.cpp, or JUDGE_URL
	LLAMA_SERVER="$(abspath $(LLAMA_SERVER))" LLAMA_MODEL="$(abspath $(LLAMA_MODEL))" \
		go test -tags llama -run TestRealJudge -count 1 -timeout 60m -v ./metrics

bench-judge: ## Count the judge calls and prompt tokens of each suite
	go test -run '^$$' -bench JudgeCost -benchtime 1x ./metrics

$(JUDGE_CACHE)/env/bin/llama-server:
	micromamba create -y -p "$(JUDGE_CACHE)/env" -c conda-forge 'llama.cpp=*=cpu*'

$(JUDGE_CACHE)/smollm2-135m-instruct.gguf:
	for file in config.json tokenizer.json tokenizer_config.json model.safetensors; do \
		curl -fsSL --create-dirs -o "$(JUDGE_CACHE)/checkpoint/$$file" \
			"https://huggingface.co/HuggingFaceTB/SmolLM2-135M-Instruct/resolve/main/$$file" || exit; \
	done
	python3 -m venv "$(JUDGE_CACHE)/venv"
	"$(JUDGE_CACHE)/venv/bin/pip" install -q gguf==0.19.0 safetensors
	"$(JUDGE_CACHE)/venv/bin/python" metrics/testdata/smollm_to_gguf.py "$(JUDGE_CACHE)/checkpoint" "$@.part"
	mv "$@.part" "$@"
