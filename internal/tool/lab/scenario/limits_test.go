//go:build !race

package scenario

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestATraceOfTooManyRowsIsRefused(t *testing.T) {
	_, err := load(t, "t.csv", trace+strings.Repeat("1,r,a,\n", maxTraceRows))
	assert.ErrorContains(t, err, "a trace may have at most 500000 messages")
}
