package judge

import (
	"fmt"
	"math"
	"math/bits"
	"unicode"
	"unicode/utf8"

	openai "github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

// Prices are per million tokens, in any one currency.
type Prices struct {
	Input  float64 `yaml:"input"`
	Output float64 `yaml:"output"`
	// CachedInput defaults to Input.
	CachedInput *float64 `yaml:"cached_input"`
	// CacheWrite is for the tokens that a server reports as written to its
	// cache. It defaults to 1.25 times Input, as at OpenAI and Anthropic.
	CacheWrite *float64 `yaml:"cache_write"`
}

func (p *Prices) cachedInput() float64 {
	if p.CachedInput != nil {
		return *p.CachedInput
	}
	return p.Input
}

func (p *Prices) cacheWrite() float64 {
	if p.CacheWrite != nil {
		return *p.CacheWrite
	}
	return 1.25 * p.Input
}

func (p *Prices) valid() bool {
	return min(p.Input, p.Output, p.cachedInput(), p.cacheWrite()) >= 0 && !math.IsInf(p.Input+p.Output+p.cachedInput()+p.cacheWrite(), 0)
}

// used reads a response's usage, and prices it if there are prices.
func (p *Prices) used(reported gjson.Result) conversation.Usage {
	count := func(path string) int64 { return max(reported.Get(path).Int(), 0) }
	u := conversation.Usage{InputTokens: count("prompt_tokens")}
	// Gemini bills reasoning as output, but counts it in the total alone.
	u.OutputTokens = max(count("completion_tokens"), count("total_tokens")-u.InputTokens)
	u.CachedTokens = min(count("prompt_tokens_details.cached_tokens"), u.InputTokens)
	if p != nil && u != (conversation.Usage{}) {
		written := min(count("prompt_tokens_details.cache_write_tokens"), u.InputTokens-u.CachedTokens)
		fresh := u.InputTokens - u.CachedTokens - written
		u.Cost = new((float64(fresh)*p.Input + float64(written)*p.cacheWrite() +
			float64(u.CachedTokens)*p.cachedInput() + float64(u.OutputTokens)*p.Output) / 1e6)
	}
	return u
}

// worstCase counts a token a byte, which no tokenizer exceeds, at the dearest price of input.
func (p *Prices) worstCase(a *attempt, messages []openai.ChatCompletionMessage) conversation.Usage {
	const chatTemplateTokens = 64
	u := conversation.Usage{InputTokens: int64(chatTemplateTokens + len(a.Schema)), OutputTokens: int64(a.outputTokens)}
	for _, m := range messages {
		u.InputTokens += int64(len(m.Content))
	}
	if p != nil {
		u.Cost = new((float64(u.InputTokens)*max(p.Input, p.cachedInput(), p.cacheWrite()) + float64(u.OutputTokens)*p.Output) / 1e6)
	}
	return u
}

// checkWhole returns an error if the server read far fewer tokens than the
// prompt must have. Ollama cuts a long prompt, and answers as if it had not.
func checkWhole(prompt string, read int64) error {
	// No window is smaller than 2,048 tokens, of which a cut leaves half. A
	// smaller count is that of a server which leaves out what it had cached.
	const smallestWindow = 2048
	size := fewestTokens(prompt)
	if read > 0 && fillsWindow(read) {
		// That is seldom chance, so the usual size is proof enough.
		size = max(size, int64(utf8.RuneCountInString(prompt)/4))
	}
	if size > smallestWindow && read >= smallestWindow/2 && read < size*9/10 {
		return fmt.Errorf("%w: the server read %d tokens of about %d, so it cut the prompt: "+
			"give it a larger window (OLLAMA_CONTEXT_LENGTH for Ollama), or lower context_tokens to the one it has", ErrTooLong, read, size)
	}
	return nil
}

// fillsWindow says whether a count is a power of two, but for the few tokens that a server keeps or spares in a cut.
func fillsWindow(tokens int64) bool {
	const slack = 2
	return tokens-slack <= 1<<(bits.Len64(uint64(tokens+slack))-1)
}

// fewestTokens is a count that tokenizers do not go below. They join no two
// words, and cut a long run of letters, as in Chinese, into several.
func fewestTokens(text string) int64 {
	const longestToken = 16 // bytes
	var tokens, run int
	for _, r := range text {
		if !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) {
			run = 0
			continue
		}
		if run == 0 || run >= longestToken {
			tokens, run = tokens+1, 0
		}
		if run += len(string(r)); unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana) {
			run += 3 // Each holds about as much as a short word.
		}
	}
	return int64(min(tokens, len(text)/4))
}
