package config

import (
	"strings"
	"testing"
)

func TestAnOriginThatCouldNeverMatchOrWouldMatchStrangersIsRefused(t *testing.T) {
	for valid, origins := range map[bool]string{
		true:  "* https://shop.example.com HTTPS://Shop.example.com:8443 https://*.example.com http://localhost:* http://[::1]:3000 capacitor://localhost",
		false: "shop.example.com https://shop.example.com/ https://example.com/chat https://example.com:443 https://*example.com https://example.* https://*.example.com:* null",
	} {
		for origin := range strings.FieldsSeq(origins) {
			c := Default()
			c.AllowedOrigins = []string{origin}
			if err := c.Validate(); (err == nil) != valid || err != nil && !strings.Contains(err.Error(), "allowed_origins[0]") {
				t.Errorf("%s: %v", origin, err)
			}
		}
	}
}
