package main

import (
	"context"
	"os"

	"github.com/hagaki/hagaki/internal/tool/lab"
)

type labCommands struct {
	Lab struct {
		Run  labRunCommand  `cmd:"" help:"Measure what notifications give away, and write a report."`
		Init labInitCommand `cmd:"" help:"Write a commented scenario to edit."`
	} `cmd:"" help:"Run privacy experiments on notifications."`
}

type labRunCommand struct {
	Scenario string `arg:"" optional:"" help:"A YAML scenario, or a CSV trace (time, room, sender, text). Without it, the built-in scenario."`
	Out      string `required:"" placeholder:"DIR" help:"Folder for report.html, summary.json and the three views. An earlier run's files are replaced."`
	Seed     int64  `default:"1" help:"The same seed gives the same size and timing figures."`
}

func (c *labRunCommand) Run(ctx context.Context) error {
	return lab.Run(ctx, lab.Options{Scenario: c.Scenario, Out: c.Out, Seed: c.Seed, Results: os.Stdout, Progress: os.Stderr})
}

type labInitCommand struct {
	File string `arg:"" default:"scenario.yaml" help:"A new file, or - for standard output. Default: ${default}."`
}

func (c *labInitCommand) Run() error { return lab.Init(c.File, os.Stdout) }
