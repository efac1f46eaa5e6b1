package pgtest

import (
	"net"
	"net/url"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

// Proxy stands between a test and its database, to stage outages.
type Proxy struct {
	url              string
	network, address string // the database's
	workers          sync.WaitGroup

	mu      sync.Mutex
	changed *sync.Cond
	state   state
	conns   map[net.Conn]struct{}
	// left counts down the bytes of PauseAfter.
	left int
}

type state int

const (
	flowing state = iota
	paused
	cut
)

// NewProxy forwards a loopback TCP port to databaseURL until the test ends.
func NewProxy(t testing.TB, databaseURL string) *Proxy {
	t.Helper()
	config, err := pgconn.ParseConfig(databaseURL)
	if err != nil {
		t.Fatal(err)
	}
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	u := url.URL{Scheme: "postgres", User: url.User(config.User), Host: listener.Addr().String(), Path: "/" + config.Database, RawQuery: "sslmode=disable"}
	p := &Proxy{url: u.String(), conns: map[net.Conn]struct{}{}}
	p.network, p.address = pgconn.NetworkAddress(config.Host, config.Port)
	p.changed = sync.NewCond(&p.mu)
	p.workers.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			p.workers.Go(func() { p.serve(client) })
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		p.Cut()
		p.workers.Wait()
	})
	return p
}

// URL connects to the database through the proxy.
func (p *Proxy) URL() string { return p.url }

// Cut drops every connection and each new one, like a database that has died.
func (p *Proxy) Cut() { p.set(cut) }

// Pause holds back all bytes but keeps connections open, like a network partition.
func (p *Proxy) Pause() { p.set(paused) }

// PauseAfter runs start, and returns once it has paused after so many more bytes.
func (p *Proxy) PauseAfter(bytes int, start func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.left = bytes
	go start()
	for p.state == flowing {
		p.changed.Wait()
	}
}

// Restore ends a Cut or a Pause.
func (p *Proxy) Restore() { p.set(flowing) }

func (p *Proxy) set(s state) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.state = s
	if s == cut {
		for conn := range p.conns {
			_ = conn.Close()
		}
		clear(p.conns)
	}
	p.changed.Broadcast()
}

func (p *Proxy) serve(client net.Conn) {
	defer p.drop(client)
	if !p.admit(client) {
		return
	}
	database, err := net.Dial(p.network, p.address)
	if err != nil {
		return
	}
	defer p.drop(database)
	if p.admit(database) {
		p.workers.Go(func() { p.forward(database, client) })
		p.forward(client, database)
	}
}

func (p *Proxy) admit(conn net.Conn) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.conns[conn] = struct{}{}
	return p.state != cut
}

func (p *Proxy) drop(conn net.Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.conns, conn)
	_ = conn.Close()
}

func (p *Proxy) forward(to, from net.Conn) {
	defer p.drop(to)
	buffer := make([]byte, 32<<10)
	for {
		n, readErr := from.Read(buffer)
		p.mu.Lock()
		if 0 < p.left && p.left <= n {
			p.state = paused
			p.changed.Broadcast()
		}
		p.left = max(p.left-n, 0)
		for p.state == paused {
			p.changed.Wait()
		}
		p.mu.Unlock()
		if _, err := to.Write(buffer[:n]); err != nil || readErr != nil {
			return
		}
	}
}
