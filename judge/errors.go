package judge

import (
	"errors"
	"time"
)

// The kinds of failure that callers can tell apart with [errors.Is]. Only
// ErrQuota is [Transient].
var (
	// ErrTooLong means that the prompt does not fit the model's context.
	ErrTooLong = errors.New("the prompt is too long for the judge")
	// ErrMalformed means that the reply held no one answer of the shape asked for.
	ErrMalformed = errors.New("the judge's reply is malformed")
	// ErrTruncated means that the answer hit the output limit, even once raised.
	ErrTruncated = errors.New("the judge's reply was cut off")
	// ErrFiltered means that a content filter or the model itself declined.
	// Such conversations may be the ones most worth reading.
	ErrFiltered = errors.New("the judge's content filter refused the conversation")
	// ErrUnauthorized is permanent, because a new key takes a restart.
	ErrUnauthorized = errors.New("the judge refused the credentials")
	// ErrQuota is transient, because credit can be added while we run. It names
	// no delay, so it uses up a caller's attempts and is not retried for ever.
	ErrQuota = errors.New("the judge's account is out of quota")
)

type transientError struct {
	error
	retryAfter time.Duration
}

func (e *transientError) Unwrap() error { return e.error }

// MarkTransient wraps err so that [Transient] reports it, with retryAfter.
// A nil err stays nil.
func MarkTransient(err error, retryAfter time.Duration) error {
	if err == nil {
		return nil
	}
	return &transientError{err, max(retryAfter, 0)}
}

// Transient reports whether trying again may help, as after an outage, a rate
// limit or a timeout, and how long to wait first. Zero leaves that to the caller.
func Transient(err error) (retryAfter time.Duration, ok bool) {
	if transient, ok := errors.AsType[*transientError](err); ok {
		return transient.retryAfter, true
	}
	return 0, false
}
