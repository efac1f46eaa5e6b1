package access

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

const sessionLife = 7 * 24 * time.Hour

// Sessions are those of the browsers that have signed in. They are in the
// database, so that a sign-in and a sign-out hold on every replica.
type Sessions struct{ Pool *db.Pool }

// begin returns the cookie of a new session, and removes those that have expired.
func (s Sessions) begin(ctx context.Context, token Token) (cookie string, _ error) {
	cookie = rand.Text()
	_, err := s.Pool.Exec(ctx, `
		WITH expired AS (DELETE FROM evaluator.sessions WHERE id IN (SELECT id FROM evaluator.sessions WHERE expires_at < now() FOR UPDATE SKIP LOCKED))
		INSERT INTO evaluator.sessions (id, proof, expires_at) VALUES ($1, $2, now() + make_interval(secs => $3))`,
		sessionID(cookie), proof(cookie, token), sessionLife.Seconds())
	return cookie, db.Wrap("begin a session", err)
}

// find says whether a session is open, and returns its token if that is still among these.
func (s Sessions) find(ctx context.Context, cookie string, tokens Tokens) (_ *Token, open bool, _ error) {
	var stored []byte
	err := s.Pool.Readers.QueryRow(ctx, `SELECT (SELECT proof FROM evaluator.sessions WHERE id = $1 AND expires_at > now())`, sessionID(cookie)).Scan(&stored)
	for _, token := range tokens {
		if token.Proxy == nil && hmac.Equal(stored, proof(cookie, token)) {
			return &token, true, nil
		}
	}
	return nil, stored != nil, db.Wrap("read a session", err)
}

func (s Sessions) end(ctx context.Context, cookie string) error {
	_, err := s.Pool.Exec(ctx, `DELETE FROM evaluator.sessions WHERE id = $1`, sessionID(cookie))
	return db.Wrap("end a session", err)
}

func sessionID(cookie string) []byte {
	sum := sha256.Sum256([]byte(cookie))
	return sum[:]
}

func proof(cookie string, token Token) []byte {
	mac := hmac.New(sha256.New, []byte(token.Secret))
	mac.Write([]byte(cookie))
	return mac.Sum(nil)
}
