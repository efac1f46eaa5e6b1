package metrics_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/metrics"
)

var batch = conversation.Batch{Turns: metrics.Turns([]conversation.Message{
	{Role: conversation.RoleUser, Text: "Where is my order?"},
	{Role: conversation.RoleAssistant, Text: "It ships on Friday."},
	{Role: conversation.RoleUser, Text: "Thanks."},
	{Role: conversation.RoleAssistant, Text: "You're welcome."},
})}

func Example() {
	metric, err := metrics.New(map[string]any{
		"type": "expression",
		"expr": `{brief: all(outputs, len(#) < 80), apologies: count(outputs, # contains "sorry")}`,
	}, metrics.Env{})
	if err != nil {
		log.Fatal(err)
	}
	results, err := metrics.Evaluate(context.Background(), metric, batch)
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range results {
		fmt.Println(r.Name, r.Status, *r.Score)
	}
	// Output:
	// apologies ok 0
	// brief ok 1
}

// Mentions counts the replies that hold a word.
type Mentions struct {
	Word string `json:"word" doc:"the word to look for"`
}

func (Mentions) Info() metrics.Info {
	return metrics.Info{Name: "mentions", Version: "1", Scope: conversation.ScopeConversation}
}

func (m Mentions) Evaluate(_ context.Context, b conversation.Batch) ([]conversation.Result, error) {
	count := 0.0
	for _, turn := range b.Turns {
		if strings.Contains(turn.Output, m.Word) {
			count++
		}
	}
	return []conversation.Result{{Score: &count}}, nil
}

func init() {
	metrics.Register("mentions", "The number of replies that hold a word.", Mentions{Word: "sorry"})
}

func ExampleRegister() {
	// An init function has called metrics.Register("mentions", "...", Mentions{Word: "sorry"}).
	metric, err := metrics.New(map[string]any{"type": "mentions", "word": "Friday", "threshold": 1}, metrics.Env{})
	if err != nil {
		log.Fatal(err)
	}
	results, err := metrics.Evaluate(context.Background(), metric, batch)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(*results[0].Score, *results[0].Passed)
	// Output: 1 true
}

func ExampleTranscript_Structured() {
	fmt.Println(metrics.Transcript(batch.Turns).Structured())
	// Output:
	// Turn 1:
	//   User: Where is my order?
	//   Assistant: It ships on Friday.
	//
	// Turn 2:
	//   User: Thanks.
	//   Assistant: You're welcome.
}
