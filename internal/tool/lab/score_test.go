package lab

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// sheet reads a CSV file of a run, by the names of its columns.
func sheet(t *testing.T, o Options, name string) (rows []map[string]string) {
	records, err := csv.NewReader(strings.NewReader(output(t, o, name))).ReadAll()
	require.NoError(t, err)
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, column := range records[0] {
			row[column] = record[i]
		}
		rows = append(rows, row)
	}
	return rows
}

func TestTheLogsAreWholeAndAnOutsideAttackerIsJudgedAsTheLabsOwn(t *testing.T) {
	t.Parallel()
	o := options(t, "s.yaml", "{experiments: timing, traffic: {days: 2}, worlds: 5, logged-worlds: 2, watch: 2d, settings: [{name: '=slow', delay: 2h}]}")
	require.NoError(t, Run(t.Context(), o))

	pushes, messages := map[string]string{}, map[string]bool{}
	for _, row := range sheet(t, o, "pushes.csv") {
		pushes[row["setting"]+row["world"]+"/"+row["push"]] = row["device"]
	}
	for _, row := range sheet(t, o, "messages.csv") {
		messages[row["world"]+"/"+row["message"]] = true
	}
	deliveries := sheet(t, o, "deliveries.csv")
	require.Len(t, deliveries, len(pushes), "without slots or cover, a push is one delivery")
	assert.NotEmpty(t, pushes["payload names room and sender2/1001"])
	for _, row := range deliveries {
		require.Equal(t, row["device"], pushes[row["setting"]+row["world"]+"/"+row["push"]])
		require.True(t, messages[row["world"]+"/"+row["message"]], row)
	}
	assert.Len(t, sheet(t, o, "rooms.csv"), 3*11)

	score := func(text, setting string) (string, error) {
		path, out := filepath.Join(t.TempDir(), "scores.csv"), new(bytes.Buffer)
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		err := Score(o.Out, path, setting, out)
		return regexp.MustCompile(" +").ReplaceAllString(out.String(), " "), err
	}
	own := summary(t, o)["timing"][0]
	said, err := score(output(t, o, "pairs.csv"), "")
	require.NoError(t, err)
	assert.Contains(t, said, fmt.Sprintf("yours 5 %.4f %.4f–%.4f", own.Score, own.Low, own.High))

	knowing, strangers := "Score;B;A\n", 0
	for _, row := range sheet(t, o, "pairs.csv") {
		if row["share"] == "1" {
			knowing += "0,5;" + row["a"] + ";" + row["b"] + "\n"
		} else if row["world"] == "1" && row["setting"] == "'=slow" {
			strangers++
		}
	}
	said, err = score(knowing, "=slow")
	require.NoError(t, err)
	assert.Contains(t, said, "yours 1 1.0000 1.0000–1.0000 100.0% –")
	assert.Contains(t, said, fmt.Sprintf("Pairs with no score, which rank last: %d.", strangers))

	for text, want := range map[string]string{
		"a,b,score\n1,3,1":                         "line 2: the row names no setting",
		"a,b,score,setting\n1,3,1,quick":           `no setting "quick"; it has "'=slow"`,
		"a,b,score,setting\n0,3,1,=slow":           "line 2: a must be a whole number from 1 up",
		"a,b,score,setting\n1,27,1,=slow":          "no device 27",
		"a,b,score,setting\n1,3,NaN,=slow":         "line 2: score must be a number",
		"a,b,score,setting\n1,3,1,x\n3,1,2,x":      "line 3: devices 1 and 3 already have the score 1",
		"a,b,score,setting,world\n1,3,1,=slow,6\n": "no world 6",
		"a,b,score\n":                              "has no scores",
	} {
		_, err := score(text, "")
		assert.ErrorContains(t, err, want)
	}
}

func TestPseudonymsHideEveryNameAndTheManifestRepeatsTheRun(t *testing.T) {
	t.Parallel()
	o := options(t, "s.yaml", "{experiments: timing, people: [SecretA, SecretB, SecretC, {name: SecretD, devices: [{level: preview}]}], traffic: {trace: messages.csv}, settings: [{delay: 1h}]}")
	o.Seed, o.Pseudonyms = 7, true
	trace, text := filepath.Join(filepath.Dir(o.Scenario), "messages.csv"), "time,room,sender,text\n"
	for i := range 20 {
		text += fmt.Sprintf("2026-01-31 %02d:00,Secret room %d,Secret%c,hello SecretB\n", i, i%2, 'A'+i%4)
	}
	require.NoError(t, os.WriteFile(trace, []byte(text), 0o600))
	require.NoError(t, Run(t.Context(), o))

	again := Options{Scenario: filepath.Join(o.Out, manifestFile), Out: o.Out + "-again", Seed: defaultSeed, Results: io.Discard, Progress: io.Discard}
	require.NoError(t, Run(t.Context(), again))
	files, err := os.ReadDir(o.Out)
	require.NoError(t, err)
	for _, file := range files {
		name := file.Name()
		assert.NotContains(t, output(t, o, name), "Secret", name)
		if name != "push-service.jsonl" { // Its keys are new each time.
			assert.Equal(t, output(t, o, name), output(t, again, name), name)
		}
	}
	assert.Contains(t, output(t, o, "messages.csv"), "1,1,0,room 1,person 1,0,xxxxxxxxxxxxx\n")

	o.Out = filepath.Dir(trace)
	require.ErrorContains(t, Run(t.Context(), o), "messages.csv would replace the trace")
	require.NoError(t, os.WriteFile(trace, []byte(text+"\n"), 0o600))
	require.ErrorContains(t, Run(t.Context(), again), "the file has changed since the run")
	again.Seed = 2
	require.ErrorContains(t, Run(t.Context(), again), "repeats a run with the seed 7")
}
