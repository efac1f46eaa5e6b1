package access

import (
	"crypto/tls"
	"log/slog"
	"sync"
	"time"
)

// reloadAfter is how soon a renewed certificate is used.
const reloadAfter = time.Minute

// TLS names a certificate chain and its key, both PEM files.
type TLS struct {
	CertFile string `yaml:"cert_file"`
	KeyFile  string `yaml:"key_file"`
}

// Config returns the listeners' settings, or nil if no certificate is named.
// The files are read again as they are needed, so a renewal takes no restart.
func (t TLS) Config(logger *slog.Logger) (*tls.Config, error) {
	if t == (TLS{}) {
		return nil, nil
	}
	current, err := tls.LoadX509KeyPair(t.CertFile, t.KeyFile)
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	loaded := time.Now()
	return &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		mu.Lock()
		defer mu.Unlock()
		if time.Since(loaded) >= reloadAfter {
			loaded = time.Now()
			if renewed, err := tls.LoadX509KeyPair(t.CertFile, t.KeyFile); err == nil {
				current = renewed
			} else {
				logger.Warn("could not read the TLS certificate again; keeping the old one", "error", err)
			}
		}
		return new(current), nil
	}}, nil
}
