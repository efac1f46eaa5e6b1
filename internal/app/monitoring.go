package app

import "net/http"

func (s *Server) monitoring() http.Handler { return s.Monitor.Handler() }
