package released

import (
	"net/http"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
)

// The program cannot list its routes, so routes.txt is written by hand: port, method, path and body.
func TestEveryReleasedRouteStillAnswers(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{})
	s.Send(person{"ann", "Oslo"}.fullChat("c")...)
	s.Await(`SELECT state FROM eval.conversations`, "closed")
	ids := strings.Split(s.Rows(`SELECT t.id, s.id, trace_id FROM eval.turns t JOIN eval.scores s ON turn_id = t.id`)[0], "|")
	routes := strings.NewReplacer("TURN", ids[0], "SCORE", ids[1], "TRACE", ids[2]).Replace(read(t, "routes.txt"))

	conn, err := grpc.NewClient(s.GRPC, grpc.WithTransportCredentials(insecure.NewCredentials()))
	must(t, err)
	defer conn.Close()
	for _, route := range lines(routes) {
		parts := strings.SplitN(route+" ", " ", 4)
		port, method, path, body := parts[0], parts[1], parts[2], strings.TrimSpace(parts[3])
		if port == "GRPC" {
			if err := conn.Invoke(t.Context(), path, &emptypb.Empty{}, &emptypb.Empty{}); err != nil {
				t.Errorf("%s: %v", route, err)
			}
			continue
		}
		host := map[string]string{"OTLP": s.HTTP, "WEB": s.Web}[port]
		if status, answer := call(t, "default", method, "http://"+host+path, body); status >= http.StatusMultipleChoices {
			t.Errorf("%s: %d %.200s", route, status, answer)
		}
	}
}

// The release itself must have every route of the list.
func TestRecordRoutes(t *testing.T) {
	onlyWhenRecording(t)
	TestEveryReleasedRouteStillAnswers(t)
}
