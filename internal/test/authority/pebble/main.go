// Command pebble runs package authority for the browser tests. It takes the
// addresses for ports 80 and 443, prints one line of JSON, and stops when its
// standard input ends.
package main

import (
	"encoding/json"
	"io"
	"log"
	"os"
	"time"

	"github.com/hagaki/hagaki/internal/test/authority"
)

func main() {
	a, err := authority.Start(os.Args[1], os.Args[2], 24*time.Hour)
	if err != nil {
		log.Fatal(err)
	}
	defer a.Close()
	_ = json.NewEncoder(os.Stdout).Encode(map[string]string{"directory": a.Directory, "domain": authority.Domain, "own": string(a.Own), "root": string(a.Root)})
	_, _ = io.Copy(io.Discard, os.Stdin)
}
