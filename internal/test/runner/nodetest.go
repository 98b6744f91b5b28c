package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// nodeSuites runs every *.test.js and *.test.mjs, one file at a time, so that
// one browser at a time has the machine.
func nodeSuites(ctx context.Context, r *report) {
	_, noNode := exec.LookPath("node")
	_, noTools := os.Stat("node_modules/playwright-core")
	for _, suite := range []string{"web", "internal", "scripts"} {
		r.watch("node --test in "+suite, func() error {
			files, err := nodeTestFiles(suite)
			switch {
			case err != nil || len(files) == 0:
				return err
			case noNode != nil || noTools != nil:
				for _, file := range files {
					r.skip(filepath.Dir(file), "needs Node.js 20 or later, with npm")
				}
				return nil
			}
			return nodeTest(ctx, r, filepath.Dir(files[0]), files)
		})
	}
}

var nodeTestFile = regexp.MustCompile(`\.test\.m?js$`)

func nodeTestFiles(dir string) (files []string, err error) {
	err = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if nodeTestFile.MatchString(path) {
			files = append(files, path)
		}
		return err
	})
	return files, err
}

func nodeTest(ctx context.Context, r *report, suite string, files []string) error {
	dir, err := os.MkdirTemp("", "hagaki-test-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	tap := filepath.Join(dir, "tap")
	runErr := command(ctx, "node", append([]string{
		"--test", "--test-concurrency=1",
		"--test-reporter=spec", "--test-reporter-destination=stdout",
		"--test-reporter=tap", "--test-reporter-destination=" + tap,
	}, files...)...).Run()
	results, err := os.ReadFile(tap)
	readTAP(r, suite, string(results))
	return errors.Join(runErr, err)
}

var tapResult = regexp.MustCompile(`^\s*(ok|not ok) \d+ - (.*?)(?: # (SKIP|TODO) ?(.*))?$`)

func readTAP(r *report, suite, tap string) {
	for line := range strings.SplitSeq(tap, "\n") {
		switch match := tapResult.FindStringSubmatch(line); {
		case match == nil:
		case match[3] != "":
			r.skip(suite, match[4])
		case match[1] == "ok":
			r.passed++
		default:
			r.fail(suite + " " + match[2])
		}
	}
}
