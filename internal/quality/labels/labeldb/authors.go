package labeldb

import (
	"context"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// EraseAuthor gives an author's labels to a stand-in, without their comments, and counts them.
// They get new ids, since the old ones were derived from the name.
func (s Store) EraseAuthor(ctx context.Context, project, author, standIn string, dryRun bool) (labels int64, _ error) {
	err := s.write(ctx, "erase an author", func(tx db.Tx) error {
		return tx.QueryRow(ctx, `
			WITH erased AS (UPDATE evaluator.labels SET id = gen_random_uuid(), author = $3, comment = NULL WHERE project = $1 AND author = $2 AND NOT $4)
			SELECT count(*) FROM evaluator.labels WHERE project = $1 AND author = $2`, project, db.Text(author), standIn, dryRun).Scan(&labels)
	})
	return labels, err
}
