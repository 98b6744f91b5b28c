package live_test

import (
	"testing"

	"go.uber.org/goleak"

	"github.com/hagaki/hagaki/internal/test/chattest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type scene = chattest.Scene

var (
	inScene = chattest.InScene
	refused = chattest.Refused
	ofType  = chattest.OfType
	seqs    = chattest.Seqs
)
