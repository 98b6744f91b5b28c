package search

import "github.com/hagaki/hagaki/internal/db"

// Tables lists the tables that this package owns.
func Tables() []db.Table {
	return []db.Table{
		// The server builds the search index anew from the events.
		{Name: "search_rooms", Kept: db.NoRow},
		{Name: "search_segments", Kept: db.NoRow},
		{Name: "search_chunks", Kept: db.NoRow},
	}
}
