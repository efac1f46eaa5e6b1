package storage_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/pgtest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/storetest"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestAFailedWriteLeavesNothingAndNamesBadData(t *testing.T) {
	t.Parallel()
	s := storetest.Open(t)
	link := storage.Link{Key: 1, TraceKey: storetest.Keys(apptest.Turn("c", 1))[0]}
	err := s.Write(t.Context(), func(tx *storage.Tx) error { return tx.AddLinks(t.Context(), []storage.Link{link, link}) })
	if !errors.Is(err, storage.ErrBadData) {
		t.Errorf("got %v", err)
	}
	s.InTx(func(tx *storage.Tx) error {
		links, err := tx.LinksByKey(t.Context(), []int64{1})
		if len(links) > 0 {
			t.Errorf("%v was stored", links)
		}
		return err
	})
}

func TestANewerSchemaIsRefused(t *testing.T) {
	t.Parallel()
	s := storetest.Open(t)
	s.Rows(`INSERT INTO evaluator.migrations (version_id, is_applied) VALUES (999, true)`)
	if err := s.Migrate(t.Context()); err == nil || !strings.Contains(err.Error(), "run the newer release") {
		t.Errorf("got %v", err)
	}
}

func TestAUsersQueryCannotWrite(t *testing.T) {
	t.Parallel()
	s := storetest.Open(t)
	s.Send(apptest.Turn("c", 1))
	for _, sql := range []string{`DELETE FROM evaluator.queue`, `COMMIT; DELETE FROM evaluator.queue`} {
		if err := s.Query(t.Context(), sql, func([]string) func(...any) error { return nil }); err == nil {
			t.Errorf("%s was run", sql)
		}
	}
	s.Expect(`SELECT count(*) FROM evaluator.queue`, "1")
}
