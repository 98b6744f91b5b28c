package main

import (
	"context"
	"os"

	"github.com/hagaki/hagaki/internal/tool/lab"
)

type labCommands struct {
	Lab struct {
		Run   labRunCommand   `cmd:"" help:"Measure what notifications give away, and write a report."`
		Score labScoreCommand `cmd:"" help:"Judge your own attacker's scores as the lab judges its own."`
		Init  labInitCommand  `cmd:"" help:"Write a commented scenario to edit."`
	} `cmd:"" help:"Run privacy experiments on notifications."`
}

type labRunCommand struct {
	Scenario   string `arg:"" optional:"" help:"A YAML scenario, a trace (time, sender, and room or recipient), or the manifest.json of a run to repeat. Without it, the built-in scenario."`
	Out        string `required:"" placeholder:"DIR" help:"Folder for the report, plots and logs. An earlier run's files are replaced."`
	Seed       int64  `default:"1" help:"The same seed gives the same size and timing figures."`
	Pseudonyms bool   `help:"Number the people and rooms in the output, and leave out a trace's text."`
}

func (c *labRunCommand) Run(ctx context.Context) error {
	return lab.Run(ctx, lab.Options{Scenario: c.Scenario, Out: c.Out, Seed: c.Seed, Pseudonyms: c.Pseudonyms, Results: os.Stdout, Progress: os.Stderr})
}

type labScoreCommand struct {
	Results string `arg:"" help:"The folder of a run."`
	Scores  string `arg:"" help:"A CSV file with the columns a, b and score, and perhaps setting and world."`
	Setting string `placeholder:"NAME" help:"The setting of rows that name none."`
}

func (c *labScoreCommand) Run() error { return lab.Score(c.Results, c.Scores, c.Setting, os.Stdout) }

type labInitCommand struct {
	File string `arg:"" default:"scenario.yaml" help:"A new file, or - for standard output. Default: ${default}."`
}

func (c *labInitCommand) Run() error { return lab.Init(c.File, os.Stdout) }
