package apptest

// PID is the id of the server's present process.
func (s *Server) PID() int { return s.process.Pid }
