package budget_test

import (
	"errors"
	"log/slog"
	"strings"
	"sync"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/spend/budget"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/pgtest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/storetest"
	"github.com/collector-evaluator/collector-evaluator/judge"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func meter(s *storetest.Store, dailyTokens int64) *budget.Meter {
	return budget.NewMeter(budget.On(inner.Of(s.Store)), "j", &budget.Limits{DailyTokens: &dailyTokens}, 0, slog.Default())
}

func TestReplicasTogetherNeverPassTheCap(t *testing.T) {
	t.Parallel()
	s := storetest.Open(t)
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for m := meter(s, 1000); ; {
				charge, err := m.Reserve(t.Context(), conversation.Usage{InputTokens: 300})
				if err != nil {
					if _, exceeded := errors.AsType[*budget.Exceeded](err); !exceeded {
						t.Error(err)
					}
					return
				}
				charge(conversation.Usage{InputTokens: 100})
			}
		})
	}
	wg.Wait()
	// The eighth call is the last whose worst case fits.
	s.Expect(`SELECT calls, tokens, reserved_tokens FROM eval.spend`, "8|800|0")
}

func TestACallLargerThanTheWholeBudgetSaysSo(t *testing.T) {
	t.Parallel()
	_, err := meter(storetest.Open(t), 100).Reserve(t.Context(), conversation.Usage{InputTokens: 101})
	if until, transient := judge.Transient(err); !transient || until <= 0 || !strings.Contains(err.Error(), "more than its whole daily_tokens") {
		t.Errorf("got %v", err)
	}
}
