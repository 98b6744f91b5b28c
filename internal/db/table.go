package db

// A Table is one table of a feature's, as a backup sees it. A feature lists its
// tables each after those that it refers to.
type Table struct {
	Name string
	// Kept is the SQL condition on the rows that a backup holds.
	Kept string
}

// The usual values of Table.Kept.
const (
	EveryRow = "TRUE"
	NoRow    = "FALSE"
)
