package app

import "net/http"

func (s *Server) monitoring() http.Handler { return http.NotFoundHandler() }
