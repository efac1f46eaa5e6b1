// Package aside recognises the model calls that a chat application makes for
// itself: titles, query rewrites, routing, summaries and suggestions.
//
// Such a call can look exactly like a turn, down to its conversation id, so
// only its name or its instructions give it away. A turn wrongly taken for a
// aside is lost, which is the worse mistake; hence the patterns are narrow, and
// the reply must have the shape that the aside would give it.
package aside

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// Kind says when an aside is done.
type Kind uint8

// The kinds of aside.
const (
	None Kind = iota
	// Preparation comes before the answer: a query rewrite or a routing decision.
	Preparation
	// Upkeep may come at any time: a title, a summary, suggested questions.
	Upkeep
	// Suspect is worded like an aside, but in the user's role and as a person might
	// word it. Only the calls around it can show that it is no turn.
	Suspect
)

// Call is what is known of a model call.
type Call struct {
	System, Question, Reply string
	HasHistory              bool
	Tools                   int
}

const (
	chat   = `(?:conversation|chat|thread|dialog(?:ue)?|session|exchange|transcript|discussion)s?\b`
	these  = `(?:(?:this|that|the|a|an|each|these|following|above|below|given|current|new|support|customer|user'?s?|first|opening|latest|last) )*`
	within = `[^.!?\n]{0,80}?`
	naming = `(?:title|headline|name|label|subject line)s?\b`
	asked  = `\b(?:questions?|quer(?:y|ies)|messages?|input|request|follow[- ]?up)\b`
	verb   = `\b(?:generate|write|create|make|produce|suggest|give|return|provide|propose|output|compose|come up with|reply with|respond with)s? `
)

type pattern struct {
	kind Kind
	// cues are words of which a match holds one; they spare most prompts the
	// regular expression.
	cues []string
	task *regexp.Regexp
	// personMightAsk keeps the pattern off a user's own words.
	personMightAsk bool
	fits           func(reply string) bool
}

var patterns = []pattern{
	{Upkeep, []string{"title", "headline", "name", "label", "subject"}, regexp.MustCompile(
		verb + `(?:` + within + `\b(?:an?|one) (?:[\w-]+,? ){0,5}|(?:(?:short|brief|concise|descriptive),? )*)` + naming +
			within + `\b(?:for|of|from|on|to|summari[sz]\w+|describ\w+|captur\w+) ` + these + chat +
			`|` + verb + within + `\bthe (?:\w+ )?` + naming + ` (?:for|of) ` + these + chat +
			`|` + verb + within + `\b` + chat + ` (?:title|name)` +
			`|(?:^|[.:\n] ?|\byou |\bplease )(?:title|name|label) ` + these + chat +
			`|\b(?:give|summari[sz]e|turn|condense|describe) ` + these + chat + within + `\b(?:title|headline|name)\b`), false, isShort},
	{Upkeep, []string{"title"}, regexp.MustCompile(
		`^\W*(?:you (?:will )?)?` + verb + `(?:an? |one |only )(?:[\w-]+,? ){0,4}title(?:$|[.:,\n]| \(| only\b| for:| (?:of|in|with) (?:at most|no more|under|up to|max|\d|\w+ words))` +
			`|` + verb + within + `\btitles?\b` + within + `\b(?:for|from|on) ` + these + `(?:message|question|request)` +
			`|\btitle[ -](?:generator|writer)\b`), true, isShort},
	{Upkeep, []string{"title"}, regexp.MustCompile(`^[^.!?\n]*\b(?:an?|one) (?:[\w-]+,? ){0,4}title(?:$|[.:,\n]| \(| (?:for|of|in|with|from|that|only|based|\w+ing)\b)` +
		`|^\W*(?:you )?` + verb + `(?:(?:short|brief|concise),? )+titles\b|^\W*(?:(?:short|brief|concise),? )*title (?:this|for)(?:$|[.:\n])`), true, isGivenLabel},
	{Upkeep, []string{"summar", "describe"}, regexp.MustCompile(
		`\b(?:summari[sz]e|describe) ` + these + chat + ` in ` + within + `\bwords\b`), false, IsTag},
	{Preparation, []string{"safe", "moderat"}, regexp.MustCompile(
		`^[^.!?\n]*(?:\bsafe\W+or\W+unsafe\b|\bcontent moderat|\bmoderation (?:filter|classifier|system|model|check))|^\W*(?:you )?moderate ` + these + `(?:message|input|text|content)`), true, isGivenLabel},
	{Preparation, []string{"quer", "writer", "alone", "its own", "contained", "for retrieval", "for search"}, regexp.MustCompile(
		`\b(?:re-?write|rephrase|reword|(?:re)?formulate|restate|condense|convert|turn|transform|expand)s?\b[^.!?\n]{0,160}?` +
			`(?:(?:` + asked + `|\b(?:it|this)\b)` + within + `\b(?:stand[- ]?alone|stands? (?:alone|on its own)|self[- ]contained)` +
			`|\b(?:stand[- ]?alone|self[- ]contained),? (?:\w+ )?` + asked + `|\b(?:search|retrieval|keyword) quer|\bfor (?:retrieval|search))` +
			`|^\W*(?:you )?` + verb + within + `\bsearch quer(?:y|ies)\b|\b(?:query|question)[ -]re-?writer\b`), false, isBrief},
	{Preparation, []string{"quer", "question"}, regexp.MustCompile(
		`^\W*(?:you )?(?:re-?write|rephrase|reformulate)s? ` + these + `(?:follow[- ]?up )?(?:question|quer)`), true, isBrief},
	{Preparation, []string{"quer", "keyword", "understood", "retrieval"}, regexp.MustCompile(
		`^\W*(?:you )?(?:re-?write|rephrase|reformulate|turn|extract)s?\b` + within + `\b(?:(?:an?|short|the) query|search keywords|be understood|for retrieval)\b` +
			`|\b(?:re)?formulate ` + within + asked + within + `\bbe understood without\b` +
			`|^given ` + within + verb + within + `\bsearch query\b`), true, IsQuery},
	{Preparation, []string{"classif", "categori", "rout", "intent"}, regexp.MustCompile(
		`^\W*(?:you )?(?:classify|categori[sz]e|route|detect|determine|identify) ` + these + `(?:intent|message|request|question|query|input|topic)` +
			`|\b(?:intent|message|topic|query) (?:classifier|router)\b`), true, IsTag},
	{Upkeep, []string{"summar"}, regexp.MustCompile(
		`^\W*(?:you )?(?:\w+ly )?summari[sz]e ` + these + `(?:lines of )?` + chat), true, func(string) bool { return true }},
	{Upkeep, []string{"follow"}, regexp.MustCompile(
		`^\W*(?:you )?` + verb + within + `\bfollow[- ]?up (?:questions|prompts|messages)`), true, isBrief},
}

var (
	// converses marks the prompt of an assistant, whatever else it is told to do.
	converses = regexp.MustCompile(`^you help\b|\b(?:then|and) answer(?: it\b| the question|\.|$)`)
	// personal and impersonal tell a person's request from a template's instructions.
	personal   = regexp.MustCompile(`\b(?:my|me|i)\b`)
	impersonal = regexp.MustCompile(`\b` + chat + `|\b(?:user|customer|follow[- ]?up)\b|\btitle\b.*` + asked +
		`|` + asked + `.*\b(?:stand[- ]?alone|search quer)|\b(?:short|brief|concise|word) title(?: for)?$|\btitle\b.*\bwords\)?(?: for)?$`)
)

// Of says what aside a call does, going by its instructions. Those in the user's
// role decide it only if they are the whole prompt and read as a template's.
func Of(c Call) Kind {
	if c.Tools > 1 {
		return None
	}
	verdict := ofTask(c)
	if verdict != None && verdict != Suspect {
		return verdict
	}
	alone := c.System == "" && !c.HasHistory
	system, question := opening(c.System), ""
	if c.Tools == 1 {
		// One tool may be a schema for the reply. It may as well be a search, which
		// an assistant's prompt goes on to describe.
		system, _, _ = strings.Cut(system, ". ")
	} else if alone || IsTag(c.Reply) {
		question = opening(c.Question)
	}
	task, _, hasMaterial := strings.Cut(strings.ReplaceAll(question, "\n", ":"), ":")
	mayBeTemplate := alone && hasMaterial
	for _, p := range patterns {
		if !p.fits(c.Reply) {
			continue
		}
		if p.matches(system) && !converses.MatchString(system) {
			return p.kind
		}
		mayBeAppended := !p.personMightAsk && p.kind == Upkeep && IsTag(c.Reply)
		if (mayBeTemplate || mayBeAppended) && p.matches(question) && !personal.MatchString(task) {
			if mayBeTemplate && impersonal.MatchString(task) {
				return p.kind
			}
			verdict = Suspect
		}
	}
	return verdict
}

func (p pattern) matches(text string) bool {
	if !slices.ContainsFunc(p.cues, func(cue string) bool { return strings.Contains(text, cue) }) {
		return false
	}
	key := verdictKey{p.task, text}
	verdicts.Lock()
	verdict, known := verdicts.of[key]
	verdicts.Unlock()
	if known {
		return verdict
	}
	verdict, key.text = p.task.MatchString(text), strings.Clone(text)
	verdicts.Lock()
	defer verdicts.Unlock()
	if len(verdicts.of) >= mostVerdicts {
		clear(verdicts.of)
	}
	verdicts.of[key] = verdict
	return verdict
}

// verdicts remembers matches. An application sends the same few prompts with
// every turn, and matching one costs more than all the rest of grouping.
var verdicts = struct {
	sync.Mutex
	of map[verdictKey]bool
}{of: map[verdictKey]bool{}}

type verdictKey struct {
	task *regexp.Regexp
	text string
}

const mostVerdicts = 4096

// opening is where a prompt states its task.
func opening(prompt string) string {
	const length = 320
	return strings.ToLower(strings.TrimSpace(prompt[:min(len(prompt), length)]))
}

func isGivenLabel(reply string) bool { return reply != "" && IsTag(reply) }
func isShort(reply string) bool      { return len(reply) <= 160 }
func isBrief(reply string) bool      { return len(reply) <= 600 }

// IsTag says whether a reply reads as a value for a program, and not as
// something said to a person.
func IsTag(reply string) bool {
	const mostWords = 8
	reply = strings.TrimSpace(reply)
	if strings.HasPrefix(reply, "{") || strings.HasPrefix(reply, `["`) {
		return true
	}
	last, _ := utf8.DecodeLastRuneInString(reply)
	return isShort(reply) && strings.Count(reply, " ") < mostWords && !strings.ContainsAny(reply, ".!?。！？؟।") && !unicode.Is(unicode.So, last)
}

// IsQuestion says whether a text ends in a question mark.
func IsQuestion(text string) bool {
	last, _ := utf8.DecodeLastRuneInString(strings.TrimSpace(text))
	return strings.ContainsRune("?？؟", last)
}

// IsQuery says whether a reply is a tag or a lone question.
func IsQuery(reply string) bool {
	reply = strings.TrimSpace(reply)
	return isGivenLabel(reply) || isBrief(reply) && IsQuestion(reply) && !strings.ContainsAny(strings.TrimRight(reply, "?？؟"), ".!?。！？؟\n")
}
