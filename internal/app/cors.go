package app

import (
	"net/http"
	"slices"

	"github.com/rs/cors"
)

// allowOrigins lets the pages of these sites export to an OTLP/HTTP server.
func allowOrigins(server *http.Server, origins []string) *http.Server {
	if len(origins) == 0 { // The library would allow all.
		return server
	}
	options := cors.Options{
		AllowedOrigins: origins,
		AllowedMethods: []string{http.MethodPost},
		AllowedHeaders: []string{"*"},
		ExposedHeaders: []string{"Retry-After"},
		// navigator.sendBeacon always asks to send cookies. This port reads none.
		AllowCredentials: true,
		MaxAge:           2 * 60 * 60,
	}
	if slices.Contains(origins, "*") {
		// With credentials, a browser takes only its own origin for an answer, and not "*".
		options.AllowOriginFunc, options.AllowedOrigins = func(string) bool { return true }, nil
	}
	server.Handler = cors.New(options).Handler(server.Handler)
	return server
}
