package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sashabaranov/go-openai"
)

// chatCompletions asks a bot over HTTP. Write a function like it for one with another interface.
func chatCompletions(url, model, key string) bot {
	config := openai.DefaultConfig(key)
	config.BaseURL = url
	client := openai.NewClientWithConfig(config)
	return func(ctx context.Context, history []message) (string, error) {
		ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
		defer cancel()
		request := openai.ChatCompletionRequest{Model: model}
		for _, m := range history {
			request.Messages = append(request.Messages, openai.ChatCompletionMessage{Role: m.Role, Content: m.Content})
		}
		response, err := client.CreateChatCompletion(ctx, request)
		if err != nil {
			return "", err
		}
		if len(response.Choices) == 0 {
			return "", errors.New("the bot's answer has no choices")
		}
		return response.Choices[0].Message.Content, nil
	}
}

// standIn needs no model. The worse one gives up on every second message.
func standIn(worse bool) bot {
	return func(_ context.Context, history []message) (string, error) {
		if worse && len(history)%4 == 1 {
			return "I'm sorry, I can't help with that.", nil
		}
		return fmt.Sprintf("Here is what our help pages say about %.60q.", history[len(history)-1].Content), nil
	}
}
