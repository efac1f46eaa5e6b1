// Package inner lets this module reach what a public type is built on, without
// that becoming part of the public API, which can never shrink.
package inner

// Value is embedded in the public type, under an unexported alias.
type Value[T any] struct{ value T }

// Hold returns the Value to embed.
func Hold[T any](value T) Value[T] { return Value[T]{value} }

func (v Value[T]) held() T { return v.value }

// Of returns what a public type holds.
func Of[T any](outer interface{ held() T }) T { return outer.held() }
