// Replay sends the user messages of exported conversations to a bot, and writes
// the conversations that result. gate.sh then compares their scores with a baseline.
//
//	collector-evaluator transcripts --failed --sort worst --limit 50 >set.jsonl
//	go run ./examples/replay -url http://127.0.0.1:8080/v1 -model my-bot <set.jsonl >now.jsonl
//
// Without -url a stand-in answers, and -worse makes it a poorer one.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
)

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// transcript leaves out the labels, which were about the earlier replies.
type transcript struct {
	ConversationID string    `json:"conversation_id"`
	Goal           string    `json:"goal,omitempty"`
	Messages       []message `json:"messages"`
}

// A bot replies to a conversation that ends with its user's message.
type bot func(ctx context.Context, history []message) (string, error)

func main() {
	url := flag.String("url", "", "the bot's OpenAI-compatible base URL; BOT_API_KEY holds its key")
	model := flag.String("model", "", "the model to ask there")
	worse := flag.Bool("worse", false, "make the stand-in a poorer one")
	flag.Parse()
	ask := standIn(*worse)
	if *url != "" {
		ask = chatCompletions(*url, *model, os.Getenv("BOT_API_KEY"))
	}
	if err := replay(context.Background(), ask, os.Stdin, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

// replay stops at the bot's first failure, since a set with conversations missing must not pass.
func replay(ctx context.Context, ask bot, set io.Reader, out io.Writer) error {
	for decoder, encoder := json.NewDecoder(set), json.NewEncoder(out); ; {
		var stored transcript
		if err := decoder.Decode(&stored); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("read the set: %w", err)
		}
		fresh := transcript{ConversationID: stored.ConversationID, Goal: stored.Goal, Messages: []message{}}
		for i, m := range stored.Messages {
			if m.Role != "user" {
				continue
			}
			// Several messages in a row get one reply, as they did.
			if fresh.Messages = append(fresh.Messages, m); i+1 < len(stored.Messages) && stored.Messages[i+1].Role == "user" {
				continue
			}
			reply, err := ask(ctx, fresh.Messages)
			if err != nil {
				return fmt.Errorf("%s: %w", stored.ConversationID, err)
			}
			fresh.Messages = append(fresh.Messages, message{"assistant", reply})
		}
		if err := encoder.Encode(fresh); err != nil {
			return err
		}
	}
}
