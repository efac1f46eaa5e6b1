// A Genkit chat flow with tools, a retriever and a second flow as one of its tools.
package main

import (
	"context"
	"os"

	"github.com/firebase/genkit/go/ai"
	"github.com/firebase/genkit/go/genkit"
	"github.com/firebase/genkit/go/plugins/compat_oai"

	"tarn/scenario"
)

func main() {
	defer scenario.Trace()()
	scenario.Play(start)
}

func start(chat *scenario.Chat) scenario.Send {
	plugin := &compat_oai.OpenAICompatible{Provider: "openai", APIKey: "none", BaseURL: os.Getenv("OPENAI_BASE_URL")}
	g := genkit.Init(context.Background(), genkit.WithPlugins(plugin), genkit.WithDefaultModel("openai/"+scenario.Model))
	aside := func(prompt string) scenario.Send {
		return func(ctx context.Context, text string) (string, error) {
			return genkit.GenerateText(ctx, g, ai.WithSystem(chat.Prompts[prompt]), ai.WithPrompt("%s", text))
		}
	}
	specialist := genkit.DefineFlow(g, "specialist", aside("specialist"))
	title := genkit.DefineFlow(g, "title", aside("title"))
	tools := ai.WithTools(
		genkit.DefineTool(g, "stock_level", "Count an item on the shelf.", tool(scenario.StockLevel)),
		genkit.DefineTool(g, "opening_hours", "Say when a branch is open.", tool(scenario.OpeningHours)),
		genkit.DefineTool(g, "ask_specialist", "Ask about a repair.", func(ctx *ai.ToolContext, in scenario.Question) (string, error) {
			return specialist.Run(ctx, in.Question)
		}),
	)
	catalogue := genkit.DefineRetriever(g, "catalogue", nil, func(context.Context, *ai.RetrieverRequest) (*ai.RetrieverResponse, error) {
		found := &ai.RetrieverResponse{}
		for _, passage := range chat.Turn.Passages {
			found.Documents = append(found.Documents, ai.DocumentFromText(passage, nil))
		}
		return found, nil
	})

	history := []*ai.Message{ai.NewSystemTextMessage(chat.Prompts["assistant"])}
	flow := genkit.DefineStreamingFlow(g, "chat", func(ctx context.Context, question string, show func(context.Context, string) error) (string, error) {
		options := []ai.GenerateOption{ai.WithMessages(history...), ai.WithPrompt("%s", question), tools}
		if chat.Turn.Passages != nil {
			query := question
			if chat.Turn.Rewritten != "" {
				query = scenario.Must(aside("rewrite")(ctx, question))
			}
			found := scenario.Must(genkit.Retrieve(ctx, g, ai.WithRetriever(catalogue), ai.WithTextDocs(query)))
			options = append(options, ai.WithDocs(found.Documents...))
		}
		if chat.Turn.Stream {
			options = append(options, ai.WithStreaming(func(ctx context.Context, chunk *ai.ModelResponseChunk) error {
				return show(ctx, chunk.Text())
			}))
		}
		response, err := genkit.Generate(ctx, g, options...)
		if err != nil {
			return "", err
		}
		history = append(history, ai.NewUserTextMessage(question), response.Message)
		return response.Text(), nil
	})

	return chat.InSession(func(ctx context.Context, question string) (string, error) {
		reply, err := flow.Run(ctx, question)
		if chat.Turn.Title != "" {
			scenario.Must(title.Run(ctx, question))
		}
		return reply, err
	})
}

func tool[In, Out any](run func(context.Context, In) (Out, error)) ai.ToolFunc[In, Out] {
	return func(ctx *ai.ToolContext, in In) (Out, error) { return run(ctx, in) }
}
