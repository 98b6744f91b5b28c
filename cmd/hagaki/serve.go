package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"

	"github.com/hagaki/hagaki/internal/memory"
	"github.com/hagaki/hagaki/internal/server"
)

type serveCommand struct {
	server.Config `embed:""`

	LogFormat string     `group:"Hosting" enum:"text,json" default:"text" help:"Format of the log on standard error: text or json."`
	LogLevel  slog.Level `group:"Hosting" default:"info" help:"Least level to log: debug (adds each request), info, warn or error."`
}

func (c *serveCommand) Run(ctx context.Context) error {
	options := &slog.HandlerOptions{Level: c.LogLevel}
	log := slog.New(slog.NewTextHandler(os.Stderr, options))
	if c.LogFormat == "json" {
		log = slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	memory.LimitHeap()
	node, err := server.Open(ctx, c.Config, log)
	if err != nil {
		return err
	}
	link, err := node.SetupLink(ctx)
	if err != nil {
		return err
	}
	fmt.Println("Hagaki is listening at", node.URL())
	if link != "" {
		fmt.Printf("Open this link to make the first administrator. It works once:\n%s\n", link)
	}
	return node.Serve(ctx, node.Handler())
}
