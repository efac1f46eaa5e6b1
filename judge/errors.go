package judge

import (
	"errors"
	"fmt"
	"time"
)

// The kinds of failure that callers can tell apart with [errors.Is]. Those
// from ErrSetup on are [Transient].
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

	// ErrSetup marks a fault of the judge's set-up, which is not the subject's. Work
	// can wait while someone mends it. It names no delay, so that a caller's attempts run out.
	ErrSetup = errors.New("the judge is not set up right")
	// ErrUnauthorized is an ErrSetup: the key is wrong, or may not use the model.
	ErrUnauthorized = errors.New("the judge refused the credentials")
	// ErrQuota is an ErrSetup: the credit is used up, or a spend limit is reached.
	ErrQuota = errors.New("the judge's account is out of quota")
	// ErrNoModel is an ErrSetup: the model or the path is unknown, or the model is shut down.
	ErrNoModel = errors.New("the judge has no such model")
	// ErrPaused marks a call that was not made. Its error is that of the call which began the pause.
	ErrPaused = errors.New("calls to the judge are paused")

	errTimeout = errors.New("the judge did not answer in time")
)

// marked is an error that is also of a kind, which its text leaves out.
type marked struct {
	error
	kind error
}

func (e *marked) Unwrap() []error { return []error{e.error, e.kind} }

func markAs(err, kind error) error { return &marked{err, kind} }

func setupFault(format string, args ...any) error {
	return MarkTransient(markAs(fmt.Errorf(format, args...), ErrSetup), 0)
}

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
