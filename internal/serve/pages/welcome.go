package pages

import "net"

// Receiver says how to send traces, for the first page of an empty project.
type Receiver struct {
	// Address is where this replica receives OTLP over HTTP, if it does.
	Address     string
	TLS, Tokens bool
}

// Endpoint has HOST where this replica cannot know the name that senders use.
func (r Receiver) Endpoint() string {
	host, port, err := net.SplitHostPort(r.Address)
	if err != nil {
		port = "4318"
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "HOST"
	}
	if r.TLS {
		return "https://" + net.JoinHostPort(host, port)
	}
	return "http://" + net.JoinHostPort(host, port)
}

type welcomeView struct {
	Receiver
	IdleSeconds float64
	Warnings    []link
}

// welcome stands in for the overview until there is a turn.
func (s *site) welcome(warnings []link) page {
	return page{template: "welcome", Title: "Send some traces", Section: "overview", Live: true, View: welcomeView{s.Receiver, s.Grouping.Idle.Seconds(), warnings}}
}
