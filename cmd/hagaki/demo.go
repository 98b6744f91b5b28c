package main

import (
	"context"
	"log/slog"
	"os"

	"github.com/hagaki/hagaki/internal/tool/demo"
)

type demoCommands struct {
	Demo demoCommand `cmd:"" help:"Try Hagaki with sample accounts, on a temporary folder."`
}

type demoCommand struct {
	Listen string `default:"127.0.0.1:4310" help:"Address to listen on. The demo lets in anyone who can reach it."`
}

func (c *demoCommand) Run(ctx context.Context) error {
	log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	return demo.Run(ctx, c.Listen, os.Stdout, log)
}
