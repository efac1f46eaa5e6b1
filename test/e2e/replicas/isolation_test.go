package replicas

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
)

// withTimeout gives every statement of the server a time limit, as a managed database may.
func withTimeout(t *testing.T, limit string) apptest.Options {
	return apptest.Options{Config: apptest.CountTurns, DatabaseURL: apptest.Database(t) + "&statement_timeout=" + limit}
}

func TestASlowConversationIsRetriedOnTheSide(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, withTimeout(t, "1500"))
	s.Rows(`CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_sleep(60); RETURN NEW; END $$`)
	s.Rows(`CREATE TRIGGER dawdle BEFORE INSERT ON evaluator.turns FOR EACH ROW WHEN (NEW.conversation_id = 'slow') EXECUTE FUNCTION dawdle()`)
	spans := apptest.Chat("slow", 30)
	for c := range 20 {
		spans = append(spans, apptest.Turn(fmt.Sprint("good", c), 1))
	}
	s.Send(spans...)
	s.Await(`SELECT count(*) FROM eval.turns`, "20")
	s.Await(`SELECT DISTINCT kind FROM evaluator.incidents`, "trace_set_aside")

	s.Rows(`CREATE OR REPLACE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NEW; END $$`)
	s.Await(`SELECT turn_count, state FROM eval.conversations WHERE conversation_id = 'slow'`, "30|closed")
}

func TestALockedTableIsAnOutageAndBlamesNoTrace(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, withTimeout(t, "500"))
	release := s.Lock("evaluator.turns")
	s.Send(apptest.Chat("c", 3)...)
	apptest.Eventually(t, func() error {
		if !strings.Contains(s.Log(), "grouping is paused") {
			return errors.New("grouping has not noticed")
		}
		return nil
	})
	s.Expect(`SELECT count(*), max(failures) FROM evaluator.queue`, "4|0")
	release()
	s.Await(`SELECT turn_count, (SELECT count(*) FROM evaluator.incidents) FROM eval.conversations`, "3|0")
}

func TestAReplicaThatCannotWriteIsNotReady(t *testing.T) {
	t.Parallel()
	expect := func(s *apptest.Server, want string) {
		t.Helper()
		apptest.Eventually(t, func() error {
			if _, body := s.Get("/readyz"); !strings.Contains(body, want) {
				return fmt.Errorf("want %q, got %q", want, body)
			}
			return nil
		})
	}
	s := apptest.Serve(t, apptest.Options{})
	for _, c := range [][2]string{{"on", "read-only"}, {"off", "ok"}} {
		s.Rows(`BEGIN READ WRITE; ALTER DATABASE ` + s.Rows(`SELECT current_database()`)[0] + ` SET default_transaction_read_only = ` + c[0] + `; COMMIT`)
		s.Rows(`SELECT pg_terminate_backend(pid)` + apptest.OurSessions)
		expect(s, c[1])
	}
	s.Rows(`CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$`)
	s.Rows(`CREATE TRIGGER no_room BEFORE INSERT ON evaluator.queue EXECUTE FUNCTION no_room()`)
	apptest.Eventually(t, func() error {
		s.Export(apptest.Traces(apptest.Turn("c", 1)))
		if status, body := s.Get("/readyz"); status != http.StatusServiceUnavailable || !strings.Contains(body, "full") {
			return fmt.Errorf("got %d %q", status, body)
		}
		return nil
	})
}

func TestAWaitForTheMigrationLockIsLogged(t *testing.T) {
	t.Parallel()
	url := apptest.Database(t)
	release := apptest.Connect(t, url).Lock(fmt.Sprintf("evaluator.steps; SELECT pg_advisory_lock(%d, %d)", db.Migration.Key()...))
	cmd := apptest.Command(t, "erase", "--conversation=c", "--database-url", url)
	log, err := cmd.StderrPipe()
	if err := cmp.Or(err, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	if line, _ := bufio.NewReader(log).ReadString('\n'); !strings.Contains(line, "waiting for the migration lock") {
		t.Errorf("got %q", line)
	}
	release()
	if err := cmd.Wait(); err != nil {
		t.Error(err)
	}
}
