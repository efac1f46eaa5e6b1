package aside

import (
	"strings"
	"testing"
)

var calls = []struct {
	Call
	want Kind
}{
	{Call{System: "Generate a concise, 3-5 word title summarizing the chat history.", Reply: "Tent hire"}, Upkeep},
	{Call{System: "- you will generate a short title based on the first message a user sends", Reply: "Tent hire"}, Upkeep},
	{Call{System: "You write titles for support conversations.", Reply: "Tent hire."}, Upkeep},
	{Call{System: "Reply with a three-word title.", Reply: "Tent hire costs"}, Upkeep},
	{Call{System: "Name this conversation."}, Upkeep},
	{Call{Question: "Give a short title for: Do you rent tents?", Reply: "Tent hire"}, Upkeep},
	{Call{System: "You help.", HasHistory: true, Question: "Give this chat a title.", Reply: "Tent hire"}, Suspect},
	{Call{Question: "Summarise this chat in four words", Reply: "Tent hire and costs"}, Suspect},
	{Call{System: "Summarize the conversation so far.", Reply: "They asked about tents."}, Upkeep},
	{Call{System: "Suggest three follow-up questions.", Reply: "How much?"}, Upkeep},
	{Call{System: "Given the history, formulate a standalone question.", HasHistory: true, Reply: "Are tents dear?"}, Preparation},
	{Call{Question: "Rephrase the follow up to be a standalone question.\n\nFollow up: And those?", Reply: "Are tents dear?"}, Preparation},
	{Call{System: "Classify the user's intent.", Reply: "billing"}, Preparation},
	{Call{System: "Answer SAFE or UNSAFE.", Reply: "SAFE"}, Preparation},
	{Call{System: "You write short titles.", Reply: "Tent hire"}, Upkeep},
	{Call{System: "Produce a concise title (max 5 words).", Reply: "Tent hire."}, Upkeep},
	{Call{Question: "Short title for: Do you rent tents?", Reply: "Tent hire"}, Upkeep},
	{Call{System: "Rewrite the last message so it can be understood on its own.", Reply: "Are tents dear?"}, Preparation},
	{Call{System: "Given a chat history, formulate a question which can be understood without it.", Reply: "Are tents dear?"}, Preparation},
	{Call{System: "Extract search keywords from the question.", Reply: "tent price"}, Preparation},
	{Call{System: "Given the conversation, generate a search query.", Reply: "tent price"}, Preparation},
	{Call{System: "Generate the title for this conversation.", Reply: "Tent hire"}, Upkeep},
	{Call{System: "You are a content moderator.", Reply: "allowed"}, Preparation},
	{Call{Question: "Write a title for this conversation:\nuser: Any tents?", Reply: "Tent hire"}, Upkeep},
	{Call{Question: "Write a title of at most five words for: Any tents?", Reply: "Tent hire"}, Upkeep},

	{Call{Question: "Give this a title: Rain fell all week.", Reply: "Wet week"}, Suspect},
	{Call{Question: "Suggest a short title for this poem:\nRain fell.", Reply: "Wet week"}, Suspect},
	{Call{Question: "Rewrite this question: why tent wet", Reply: "Why is the tent wet?"}, Suspect},
	{Call{Question: "Turn this into a search query: dry tents", Reply: "waterproof tent"}, Suspect},
	{Call{System: "You help.", HasHistory: true, Question: "Name this chat", Reply: "Tents"}, Suspect},

	{Call{System: "You are Ada. Give your name at the start of the conversation.", Reply: "Hello, I am Ada."}, None},
	{Call{System: "Give the title and author of each book relevant to the conversation.", Reply: "Dune, by Frank Herbert."}, None},
	{Call{System: "You are a tutor. Keep each turn short and self-contained.", Reply: "Add the two."}, None},
	{Call{System: "Rewrite the question as a search query in your head, then answer it.", Reply: "We have two."}, None},
	{Call{System: "You are the moderator of a pub quiz.", Reply: "Correct"}, None},
	{Call{System: "You work for a title insurance firm.", Reply: "Yes"}, None},
	{Call{System: "You help readers find a book title.", Reply: "Dune"}, None},
	{Call{Question: "Give me a title for this chat: tents", Reply: "Under canvas"}, None},
	{Call{System: "You are a chat assistant that finds book titles.", Reply: "Dune"}, None},
	{Call{System: "You help readers. Always give the title and the author.", Reply: "Dune, by Frank Herbert"}, None},
	{Call{System: "Rewrite the user's message politely.", Reply: "Could you send it?"}, None},
	{Call{Question: "Title: Dune. Who wrote it?", Reply: "Frank Herbert wrote it."}, None},
	{Call{System: "Your name is Ada. Chat with the user.", Reply: "Hi"}, None},
	{Call{System: "You help. Rewrite the question as a search query, then search.", Tools: 1, Reply: "Two."}, None},
	{Call{System: "Classify the request, then answer it.", Reply: "That is a billing matter. I have refunded it."}, None},
	{Call{Question: "Write a title for my essay: tents", Reply: "Under canvas"}, None},
	{Call{Question: "Write a title for a poem", Reply: "Under canvas"}, None},
	{Call{System: "You help.", HasHistory: true, Question: "Summarize this conversation.", Reply: "You asked about tents."}, None},
	{Call{System: "You help.", Question: "Rewrite this as a standalone question: and those?", Reply: "Are those dear?"}, None},
}

func TestOf(t *testing.T) {
	for _, test := range calls {
		if got := Of(test.Call); got != test.want {
			t.Errorf("%+v: got %d, want %d", test.Call, got, test.want)
		}
	}
}

func TestNamed(t *testing.T) {
	for _, test := range []struct {
		name, reply string
		want        Kind
	}{
		{"generateChatTitle", "", Upkeep},
		{"invoke_agent titler", "Tents.", Upkeep},
		{"sidebar-title", "Tent hire", Upkeep},
		{"rewrite_query.task", "", Preparation},
		{"rewrite", "Are tents dear?", Preparation},
		{"rewrite", "Here is your letter. It is politer now.", None},
		{"title_search", "We have two copies.", None},
		{"help-readers-find-a-title", "Dune", None},
		{"chat", "ok", None},
		{"router", "billing", Preparation},
		{"router", "Yes", None},
		{"route_chat", "มีค่ะ", None},
		{"title_agent", strings.Repeat("Here is an idea for your book. ", 6), None},
	} {
		if got := Named(test.name, test.reply); got != test.want {
			t.Errorf("%q replying %q: got %d, want %d", test.name, test.reply, got, test.want)
		}
	}
}

func FuzzOf(f *testing.F) {
	for _, test := range calls {
		f.Add(test.System, test.Question, test.Reply)
	}
	f.Fuzz(func(t *testing.T, system, question, reply string) {
		call := Call{System: system, Question: question, Reply: reply}
		if kind := Of(call); kind > Suspect || Named(question, reply) > Upkeep {
			t.Fatalf("got the kind %d", kind)
		}
		if call.Tools = 2; Of(call) != None {
			t.Fatal("a call that may choose among tools was taken for an aside")
		}
	})
}

// BenchmarkOf is an assistant's usual prompt, which shares words with the asides.
func BenchmarkOf(b *testing.B) {
	call := Call{
		System: "Your name is Ada, and you answer each customer's question about our shop. Use the search results and the following notes, " +
			"give the title of each source, keep people safe, and describe only products that the notes contain. If a query is unclear, ask.",
		Question: "Any tents left?", Reply: "We have two tents left.", HasHistory: true,
	}
	for b.Loop() {
		if Of(call) != None {
			b.Fatal("an aside")
		}
	}
}
