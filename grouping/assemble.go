package grouping

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/aside"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/evidence"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/storable"
	"github.com/collector-evaluator/collector-evaluator/internal/data/dialogue"
	"github.com/collector-evaluator/collector-evaluator/internal/data/literal"
	"github.com/collector-evaluator/collector-evaluator/internal/data/message"
)

// longestWait bounds how long a turn is held back for spans that may never come.
const longestWait = 2 * time.Minute

// An assembly turns a complete draft into a Turn.
type assembly struct {
	*draft
	storable.Repairer
	members []*node
	cut     bool
}

func (d *draft) assemble(o Options) Turn {
	a := assembly{draft: d, members: d.members(), cut: d.truncated}
	said := d.transcribe(a.members, o.Keys)
	values := d.facts.values
	turn := Turn{
		Turn: conversation.Turn{
			Root:           d.root.ref(),
			ConversationID: a.ID(values[factConversation]),
			App:            a.ID(values[factApp]),
			AppVersion:     a.ID(values[factVersion]),
			UserID:         a.ID(d.facts.user()),
			StartedAt:      d.root.start(),
			EndedAt:        slices.MaxFunc([]time.Time{d.root.end(), d.closer.end(), d.lead.end()}, time.Time.Compare),
			Input:          a.text(said.input),
			Output:         a.text(said.output),
			Error:          a.Text(said.failure),
			SystemPrompt:   a.Text(d.systemPrompt()),
			ToolCalls:      a.toolCalls(),
			Tools:          a.tools(),
			Context:        a.context(),
			Metadata:       a.metadata(said),
			Messages:       a.messages(),
			Usage:          a.usage(),
			Attributes:     a.attributes(o.Keys),
		},
		Elsewhere: d.elsewhere,
		BatchID:   a.ID(values[factBatch]),
		Goal:      a.Text(values[factGoal]),
	}
	if last := d.last(); last != nil {
		turn.ResponseID = a.ID(cmp.Or(last.Str("gen_ai.response.id"), evidence.ResponseID(last.Span)))
	}
	message.AddContext(&turn.Turn, o.ContextTools)
	turn.Dimensions = a.dimensions(&turn.Turn, o.Dimensions)
	for _, n := range a.members {
		if at := n.arrivedAt(); at.After(turn.ArrivedAt) {
			turn.ArrivedAt = at
		}
		a.cut = a.cut || n.wasCut(n == d.root)
	}
	turn.ReadyAt = turn.ArrivedAt.Add(o.Settle)
	if d.rootMissing() && !d.root.inCycle || d.waitsForTool() {
		turn.ReadyAt = turn.ArrivedAt.Add(max(o.Settle, min(o.Idle, longestWait)))
	}

	saved := d.root.Get(keyFlags).Opened().Items
	flag := func(applies bool, flag conversation.Flag) {
		if applies || slices.ContainsFunc(saved, func(name literal.Value) bool { return name.Str() == string(flag) }) {
			turn.Flags = append(turn.Flags, flag)
		}
	}
	flag(d.rootMissing(), conversation.FlagRootMissing)
	flag(a.cut || said.doubtful, conversation.FlagTruncated)
	isEmpty := turn.Input == "" && turn.Output == "" && len(turn.Messages) == 0
	flag(isEmpty, conversation.FlagNoContent)
	flag(said.guessed, conversation.FlagGuessed)
	flag(said.guessedReply && turn.Output != "", conversation.FlagGuessedReply)
	lacksReply := turn.Output == "" && !isEmpty && !a.cut && !said.doubtful && len(saved) == 0 && !d.repliedWithNothing()
	if len(turn.Messages) > 0 {
		lacksReply = dialogue.Unanswered(turn.Messages)
	}
	flag(lacksReply && turn.Error == "", conversation.FlagNoReply)
	flag(a.Repaired, conversation.FlagRepaired)
	return turn
}

// wasCut says whether a limit took something from a span that matters.
func (n *node) wasCut(isRoot bool) bool {
	if (n.kind == step.Plain || n.inferred && n.kind != step.Model) && !isRoot {
		return false
	}
	lostEvents := n.DroppedEventsCount() > 0 && n.Events().Len() > 0 && (n.kind == step.Retriever || strings.HasPrefix(n.Events().At(0).Name(), "gen_ai."))
	c := n.content
	return n.DroppedAttributesCount() > 0 || lostEvents || c != nil && (c.Cut || c.Request.Cut || c.Response.Cut)
}

// text names a message's attachments if it has nothing else.
func (a *assembly) text(m message.Message) string {
	if m.Text == "" && len(m.Attachments) > 0 {
		return "[" + strings.Join(m.Attachments, "] [") + "]"
	}
	return a.Text(m.Text)
}

func (d *draft) systemPrompt() string {
	if last := d.last(); last != nil && last.system != "" {
		if !last.request.Empty() && last.request.Messages[0].Presumed {
			return last.request.Instructions
		}
		return last.system
	}
	if d.abandoned {
		return ""
	}
	return cmp.Or(d.opener.read().Request.SystemPrompt(), d.opener.input.From.System())
}

func (a *assembly) toolCalls() []conversation.ToolCall {
	var calls []conversation.ToolCall
	for _, use := range a.toolUses(a.members) {
		calls = append(calls, conversation.ToolCall{
			ID: a.Text(use.ID), Name: a.Text(use.Name), Arguments: a.data(use.Arguments), Result: a.data(use.Result), Error: a.Text(use.Error),
		})
	}
	return calls
}

func (a *assembly) data(v literal.Value) json.RawMessage {
	data, cut := message.Data(v)
	a.cut = a.cut || cut
	return a.JSON(data)
}

// tools lists what was offered in any call that is the turn's own.
func (a *assembly) tools() []conversation.Tool {
	var tools []conversation.Tool
	seen := map[string]bool{}
	for _, n := range a.members {
		if n.content == nil || n.inferred && n.kind != step.Model || n.call != nil && n.call.aside != aside.None {
			continue
		}
		for _, tool := range n.content.Request.Tools {
			if !seen[tool.Name] {
				seen[tool.Name] = true
				tools = append(tools, conversation.Tool{Name: a.Text(tool.Name), Description: a.Text(tool.Description), Schema: a.JSON(tool.Schema)})
			}
		}
	}
	return tools
}

func (a *assembly) metadata(said transcript) map[string]any {
	value := a.root.Get(keyMetadata)
	if strings.HasPrefix(value.Str(), `"`) {
		value = value.Decoded()
	}
	value = value.Opened()
	a.cut = a.cut || value.Cut
	metadata := a.Map(value)
	note := func(key string, value any) {
		if metadata == nil {
			metadata = map[string]any{}
		}
		if _, taken := metadata[key]; !taken {
			metadata[key] = value
		}
	}
	if len(said.input.Attachments) > 0 {
		kinds := make([]any, len(said.input.Attachments))
		for i, kind := range said.input.Attachments {
			kinds[i] = kind
		}
		note("attachments", kinds)
	}
	if said.template != "" {
		note("prompt", a.Text(said.template))
	}
	return metadata
}

// messages returns the original messages of a turn that was imported.
func (a *assembly) messages() []conversation.Message {
	value := a.root.Get(keyMessages).Opened()
	if !value.Exists() {
		return nil
	}
	var messages []conversation.Message
	if value.Cut || json.Unmarshal(a.JSON(value), &messages) != nil {
		a.cut = true
		return nil
	}
	return messages
}

// usage sums the model calls. Roots repeat that sum, or a running total, so
// they count only in a turn without a model span for each round.
func (a *assembly) usage() conversation.Usage {
	var models, anySpan conversation.Usage
	hasModels := false
	for _, n := range a.members {
		switch {
		case n.dialect != nil && n.dialect.UsageOnAnySpan:
			anySpan = anySpan.Plus(n.dialect.Usage(n.Span))
		case n.kind == step.Model && !n.asCall().isJudge:
			models, hasModels = models.Plus(n.usage()), true
		}
	}
	if call := a.last(); len(a.lead.calls) == 1 && a.lead.marked() && call != nil && call.spansRounds(a.members) {
		own, total := call.usage(), a.lead.usage()
		models.InputTokens += max(0, total.InputTokens-own.InputTokens)
		models.OutputTokens += max(0, total.OutputTokens-own.OutputTokens)
	}
	if !hasModels && anySpan == (conversation.Usage{}) {
		return a.root.usage()
	}
	return cmp.Or(anySpan, models)
}

var contentPrefixes = func() (prefixes []string) {
	for _, d := range dialects {
		prefixes = append(prefixes, d.ContentPrefixes...)
	}
	return prefixes
}()

func (a *assembly) attributes(keys Keys) map[string]any {
	all := literal.FromMap(a.root.Attributes())
	isInferred := a.root.inferred && a.root.kind == step.Model
	all.Items = slices.DeleteFunc(all.Items, func(attribute literal.Value) bool {
		holdsOwn := func(path string) bool {
			rest, ok := strings.CutPrefix(path, attribute.Key)
			return ok && (rest == "" || strings.ContainsAny(rest[:1], ".[") && !a.root.Has(path))
		}
		return slices.ContainsFunc(keys.Input, holdsOwn) || slices.ContainsFunc(keys.Output, holdsOwn) ||
			isInferred && evidence.HoldsContent(attribute.Key) ||
			slices.ContainsFunc(contentPrefixes, func(prefix string) bool { return strings.HasPrefix(attribute.Key, prefix) })
	})
	if encodesAttributes(a.root.Attributes()) {
		for i, attribute := range all.Items {
			all.Items[i] = attribute.Decoded()
			all.Items[i].Key = attribute.Key
		}
	}
	return a.Map(all)
}
