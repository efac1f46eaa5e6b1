package learning

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/outcomes"
)

func TestFilesNeedNoDatabase(t *testing.T) {
	t.Parallel()
	chats, path := outcomes.English.Chats(1, 600), filepath.Join(t.TempDir(), "m.model")
	file := apptest.File(t, "chats.jsonl", outcomes.Transcripts(chats, 150))
	config := "--config=" + apptest.File(t, "config.yaml", fmt.Sprintf("database_url: postgres://127.0.0.1:1/none\nmetrics: [{type: learned, name: estimate, file: %q}]", path))
	apptest.ExpectFailure(t, apptest.Run(t, "score", config, file), "metrics[0].file", "m.model")

	if out := apptest.Run(t, "train", config, "--label=solved", "--out", path, file); out.Status != 0 ||
		!strings.Contains(out.Stdout, "from 150 conversations") || !strings.Contains(out.Stdout, "best existing metric") {
		t.Fatalf("got %+v", out)
	}
	expectRate(t, apptest.Run(t, "agreement", config, "--metric=estimate", "--label=solved", "--random-sample", "--format=json", file), chats)
}

func TestAJudgeCanBeLearnedFromFiles(t *testing.T) {
	t.Parallel()
	chats := outcomes.English.Chats(1, 80)
	judge := knowing(t, chats)
	config := apptest.File(t, "config.yaml", judge.Config("metrics: [{type: resolution}, {type: coherence}]"))
	report := succeeded(t, apptest.Run(t, "train", "--config", config, "--from-metric=resolution", "--format=json", apptest.File(t, "chats.jsonl", outcomes.Transcripts(chats, 0))))
	if report.Get("examples").Num != 80 || !report.Get("beats_chance").Bool() || len(judge.Calls()) != 80 {
		t.Errorf("%d calls gave %s", len(judge.Calls()), report.Raw)
	}
}

func TestAModelAtChanceIsNotWritten(t *testing.T) {
	t.Parallel()
	chats, path := outcomes.English.Chats(1, 120), filepath.Join(t.TempDir(), "m.model")
	// The label goes with the user, and each user signs their chats.
	for i := range chats {
		chats[i].Solved, chats[i].Turns[0].UserID, chats[i].Turns[0].Input = i%2 == 0, fmt.Sprint(i%12), fmt.Sprintf("yours, %c%[1]cx", 'a'+i%12)
	}
	file := apptest.File(t, "chats.jsonl", outcomes.Transcripts(chats, len(chats)))
	out := apptest.Run(t, "train", "--label=solved", "--out", path, file)
	if _, err := os.Stat(path); out.Status != 1 || !strings.Contains(out.Stderr, "no better than chance") || err == nil {
		t.Errorf("got %+v", out)
	}
	succeeded(t, apptest.Run(t, "train", "--label=solved", "--force", "--out", path, file))
	apptest.ExpectFailure(t, apptest.Run(t, "train", "--label=helpful", file), "no transcript has a value for helpful")
	apptest.ExpectFailure(t, apptest.Run(t, "train", "--from-metric=resolution", file), `no metric named "resolution"`)
}
