package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/alecthomas/kong"
)

// nameVariables makes every flag HAGAKI_UPPER_SNAKE too. kong.DefaultEnvars
// would turn --s3-bucket into HAGAKI_S_3_BUCKET.
func nameVariables(k *kong.Kong) error {
	return kong.Visit(k.Model, func(node kong.Visitable, next kong.Next) error {
		if flag, ok := node.(*kong.Flag); ok && flag.Name != "help" && len(flag.Envs) == 0 {
			flag.Envs = []string{"HAGAKI_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))}
			flag.Tag.Envs = flag.Envs
		}
		return next(nil)
	})
}

// secretFromFile gives a flag with the tag secret the contents of the file that
// its variable's _FILE twin names.
func secretFromFile(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
	if !flag.Tag.Has("secret") || len(flag.Envs) == 0 {
		return nil, nil
	}
	variable := flag.Envs[0]
	path := os.Getenv(variable + "_FILE")
	if path == "" {
		return nil, nil
	}
	if os.Getenv(variable) != "" {
		return nil, fmt.Errorf("both %s and %[1]s_FILE are set; keep one", variable)
	}
	secret, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s_FILE: %w", variable, err)
	}
	// Editors add a byte order mark and a line ending.
	return strings.TrimSpace(strings.TrimPrefix(string(secret), "\uFEFF")), nil
}
