package evaluator_test

import (
	"strings"
	"testing"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/data/turnrow"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/storetest"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

func TestTheTextsOfManyPeriodsTakeFewLocksAndAllExpire(t *testing.T) {
	t.Parallel()
	s := storetest.Open(t)
	s.InTx(func(tx *storage.Tx) error {
		texts := turnrow.Texts{}
		for i := range 600 {
			texts.Share(storetest.Project, tx.Now.Add(-24*time.Hour-time.Duration(i)*10*time.Minute), strings.Repeat("Be kind. ", 20), false)
		}
		storetest.Check(t, texts.Store(t.Context(), inner.Of(tx)))
		s.Expect(`SELECT count(*) <= 256 FROM pg_locks
			WHERE locktype = 'advisory' AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`, "t")
		return nil
	})
	s.Expect(`SELECT count(*) FROM evaluator.texts`, "600")
	storetest.Check(t, s.Expire(t.Context(), storage.Retention{Transcripts: time.Hour}))
	s.Expect(`SELECT count(*) FROM evaluator.texts`, "0")
}
