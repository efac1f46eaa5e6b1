-- +goose Up

-- A browser that has signed in with a token. A row names no token, project or person.
CREATE TABLE evaluator.sessions (
    -- The SHA-256 of the cookie.
    id         bytea PRIMARY KEY,
    -- An HMAC of the cookie under the token, so no guess at a token can be checked against a dump.
    proof      bytea NOT NULL,
    expires_at timestamptz NOT NULL
);
CREATE INDEX sessions_by_expiry ON evaluator.sessions (expires_at);
