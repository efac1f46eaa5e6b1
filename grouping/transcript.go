package grouping

import (
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/aside"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/evidence"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/prompt"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
	"github.com/collector-evaluator/collector-evaluator/internal/data/literal"
	"github.com/collector-evaluator/collector-evaluator/internal/data/message"
)

// A transcript is what was said in a turn.
type transcript struct {
	input, output message.Message
	failure       string
	// template is the whole prompt, if only its layout showed what was typed.
	template string
	// doubtful means that the input or the output was cut or lost.
	doubtful bool
	// guessed means that nothing but wording or layout says what the user typed.
	guessed bool
	// guessedReply means that the output reads as a program's data.
	guessedReply bool
}

// transcribe takes the input and output from the root where it has them, and
// otherwise from the model call that answered.
func (d *draft) transcribe(members []*node, keys Keys) transcript {
	input, output := d.opener.input, d.lead.output
	if d.root.kind == step.Plain && d.root.dialect != nil && d.lead.answer != nil {
		input, output = d.root.says(keys, []*call{d.lead.answer})
	}
	t := transcript{failure: d.closer.failure(), doubtful: input.Cut || output.Cut}

	// A list of messages is a prompt, and may hold a template's text.
	isPrompt := !input.From.Empty() && !d.opener.read().Input.Exists()
	asker := d.asker()
	if asker != nil && (input.Blank() || prefers(asker.question, input)) {
		input, isPrompt = message.Said{Message: asker.question}, true
		t.doubtful = t.doubtful || asker.question.Blank() && !asker.reply.Blank()
	}
	if isPrompt {
		input.Text = t.readPrompt(input.Text, members)
	}
	t.guessed = t.guessed || input.Guessed || input.Opaque || input.Unread || isPrompt && asker != nil && asker.suspect
	if answer := d.last(); answer != nil {
		if prefers(answer.reply, output) && !answer.runsTool || isSigned(output.Text, answer.reply.Text) {
			output = message.Said{Message: answer.reply}
		}
		if t.failure == "" && (output.Blank() || output.Opaque) {
			t.failure = answer.failure()
		}
	}
	t.input, t.output, t.guessedReply = input.Message, output.Message, output.Opaque || output.Unread
	t.fillFromSteps(members, d, keys)
	if d.abandoned || d.lead.repeatsEarlierReply() {
		t.output = message.Message{}
	}
	if t.failure == "" && t.output.Blank() && len(d.opener.calls) > 0 && d.last() == nil {
		t.failure = d.opener.calls[len(d.opener.calls)-1].failure()
	}
	if t.failure != "" {
		t.output = message.Message{}
	}
	return t
}

// readPrompt returns what the user typed of the message that a model was sent.
func (t *transcript) readPrompt(sent string, members []*node) string {
	if typed := typedText(sent, members); typed != sent {
		return typed
	}
	question, cued := prompt.Question(sent)
	if question == "" {
		return sent
	}
	if t.guessed = !holdsRetrieved(sent, question, members); t.guessed && !cued {
		return sent
	}
	t.template = sent
	return question
}

// prefers says whether a model call's message is better than a root's own.
func prefers(model message.Message, own message.Said) bool {
	return !model.Blank() && (own.Blank() || (own.Opaque || own.Weak) && !model.Unread || own.Cut && !model.Cut)
}

// isSigned says whether a root's output is a printed message: the reply, after
// its speaker's name.
func isSigned(output, reply string) bool {
	speaker, rest, _ := strings.Cut(output, ": ")
	return rest == reply && reply != "" && message.RoleOf(speaker) == conversation.RoleAssistant
}

// repliedWithNothing tells a reply that is known to be empty, which is the
// assistant's fault, from one that was not found, which may be ours.
func (d *draft) repliedWithNothing() bool {
	own, last := d.lead.read().Output.Unquoted(), d.last()
	isEmpty := own.Kind == literal.String && own.Text == ""
	if last == nil || d.lead.isDeclaredTurn() {
		return isEmpty && !d.lead.paused
	}
	if last.asksForTool || last.runsTool || last.response.Empty() {
		return false
	}
	reason := evidence.FinishReason(last.Span)
	return isEmpty || reason != "" && last.usage().OutputTokens <= 1 || slices.Contains([]string{"length", "max_tokens", "content_filter"}, reason)
}

// asker returns the call whose last user message is the turn's input.
func (d *draft) asker() *call {
	asker := d.opener.answer
	if asker == nil {
		asker = d.last()
	}
	if asker == nil && len(d.opener.calls) > 0 {
		return d.opener.calls[0]
	}
	if asker == nil {
		return nil
	}
	// A later round may have failed before it was recorded, or outgrown a limit.
	for _, c := range slices.Backward(d.opener.calls) {
		if asker.question.Blank() && c.asksForTool && c.aside == aside.None || c.runsTool && c.voice() == asker.voice() {
			asker = c
		}
	}
	if d.opener.marked() && !d.opener.isStep() {
		return asker
	}
	// Within one request, further user messages are the program's own:
	// observations, or demands to correct a reply.
	for _, u := range slices.Backward(d.units) {
		if u.answer != nil && u.answer != asker && (asker.follows(u.answer) || u.answer.runsTool && u.answer.voice() == asker.voice() || asker.question.Blank() && u.answer.asksForTool) {
			asker = u.answer
		}
	}
	return asker
}

// fillFromSteps takes what is still missing from the marked spans below an
// empty root. An application's own keys count on any span, and always.
func (t *transcript) fillFromSteps(members []*node, d *draft, keys Keys) {
	ownKeys := len(keys.Input)+len(keys.Output) > 0
	needsInput, needsOutput := t.input.Blank(), t.output.Blank() && d.last() == nil
	if !ownKeys && !needsInput && !needsOutput {
		return
	}
	inputIsOwn, outputIsOwn := d.opener.At(keys.Input...).Exists() && d.opener.marked(), d.lead.At(keys.Output...).Exists() && d.lead.marked()
	for _, n := range members {
		hasInput, hasOutput := !inputIsOwn && n.At(keys.Input...).Exists(), !outputIsOwn && n.At(keys.Output...).Exists()
		if n.tool != d.lead.tool || !hasInput && !hasOutput && (n.kind != step.Root || n == d.opener.node) {
			continue
		}
		input, output := n.says(keys, nil)
		if (hasInput || needsInput) && !input.Blank() {
			t.input, t.guessed, needsInput, inputIsOwn = input.Message, input.Guessed || input.Opaque, false, hasInput
		}
		if (hasOutput || needsOutput) && !output.Blank() {
			t.output, t.guessedReply, needsOutput = output.Message, output.Opaque, needsOutput && !hasOutput
		}
	}
}
