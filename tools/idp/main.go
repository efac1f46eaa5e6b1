// Command idp is an OpenID Connect provider for tests, on a free loopback port. It prints its issuer, client id
// and client secret. It asks for no password, and signs in whoever the parameters email and group name.
// It is a module of its own so that mockoidc stays out of the product's.
package main

import (
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"

	"github.com/oauth2-proxy/mockoidc"
)

func main() {
	provider, err := mockoidc.NewServer(nil)
	if err != nil {
		log.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	chooseUser := func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if query := r.URL.Query(); r.URL.Path == mockoidc.AuthorizationEndpoint {
				provider.QueueUser(&mockoidc.MockUser{Subject: "id-of-" + query.Get("email"), Email: query.Get("email"), EmailVerified: true, Groups: query["group"]})
			}
			next.ServeHTTP(w, r)
		})
	}
	if err := errors.Join(provider.AddMiddleware(chooseUser), provider.Start(listener, nil)); err != nil {
		log.Fatal(err)
	}
	fmt.Println(provider.Issuer(), provider.ClientID, provider.ClientSecret)
	select {}
}
