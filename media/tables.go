package media

import "github.com/hagaki/hagaki/internal/db"

const live = "state IN ('ready', 'claimed')"

// Tables lists the tables that this package owns.
func Tables() []db.Table {
	return []db.Table{
		{Name: "media_images", Kept: live},
		{Name: "media_objects", Kept: "ref IN (SELECT ref FROM media_images WHERE " + live + ")"},
		{Name: "media_uploaders", Kept: db.NoRow},
		{Name: "media_holds", Kept: db.NoRow},
	}
}
