package message

import "strings"

// WithoutThinking drops the reasoning that open models write ahead of a reply,
// and that front ends fold away. A block that never closes leaves no reply.
func WithoutThinking(reply string) string {
	text := strings.TrimLeft(reply, " \t\r\n")
	for _, tag := range []string{"think>", "thinking>"} {
		if strings.HasPrefix(text, "<") && strings.HasPrefix(text[1:], tag) {
			_, rest, _ := strings.Cut(text, "</"+tag)
			return strings.TrimLeft(rest, " \t\r\n")
		}
	}
	// Some chat templates put the opening tag into the prompt.
	if thought, rest, ok := strings.Cut(text, "\n</think>\n"); ok && !strings.Contains(thought, "<think>") && !strings.Contains(thought, "```") {
		return strings.TrimLeft(rest, " \t\r\n")
	}
	return reply
}
