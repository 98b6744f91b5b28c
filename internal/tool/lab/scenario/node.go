package scenario

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// A reader takes in the YAML value of one key. Its errors name the line.
type reader func(key string, n *yaml.Node) error

func resolved(n *yaml.Node) *yaml.Node {
	if n.Alias != nil {
		return n.Alias
	}
	return n
}

// mapping reads the keys that are present, and refuses any other.
func mapping(readers map[string]reader) reader {
	return func(what string, n *yaml.Node) error {
		known := strings.Join(slices.Sorted(maps.Keys(readers)), ", ")
		if n.Kind != yaml.MappingNode {
			return atLine(n.Line, `%s must be "key: value" pairs, with a plain space after each colon; the keys are %s`, what, known)
		}
		seen := map[string]int{}
		for pair := range slices.Chunk(n.Content, 2) {
			key, line := keyword(pair[0].Value), pair[0].Line
			if readers[key] == nil {
				return atLine(line, "%s has no key %.40q; its keys are %s", what, pair[0].Value, known)
			}
			if first, twice := seen[key]; twice {
				return atLine(line, "%s was already given on line %d", key, first)
			}
			seen[key] = line
			if err := readers[key](key, resolved(pair[1])); err != nil {
				return err
			}
		}
		return nil
	}
}

// list reads from least to most items. One plain value is a list of one.
func list(least, most int, each reader) reader {
	return func(key string, n *yaml.Node) error {
		items := n.Content
		switch {
		case n.Kind == yaml.MappingNode:
			return atLine(n.Line, `%s must be a list, with "- " before each item`, key)
		case n.Kind == yaml.ScalarNode && n.Value != "":
			items = []*yaml.Node{n}
		}
		if len(items) < least || len(items) > most {
			return atLine(n.Line, "%s must list from %d to %d, and lists %d", key, least, most, len(items))
		}
		for _, item := range items {
			if err := each(key, resolved(item)); err != nil {
				return err
			}
		}
		return nil
	}
}

func scalar(parse func(key, value string) error) reader {
	return func(key string, n *yaml.Node) error {
		if n.Kind != yaml.ScalarNode || n.Value == "" {
			return atLine(n.Line, "%s needs one value", key)
		}
		if err := parse(key, n.Value); err != nil {
			return atLine(n.Line, "%w", err)
		}
		return nil
	}
}

func name(into *string) reader {
	return scalar(func(_, value string) (err error) {
		*into, err = cleanName("name", value)
		return err
	})
}

func oneOf[T ~string](into *T, choices []T) reader {
	return scalar(func(key, value string) error {
		if *into = T(keyword(value)); !slices.Contains(choices, *into) {
			return fmt.Errorf("%s must be one of %v, not %.40q", key, choices, value)
		}
		return nil
	})
}

// answers are the ways to write yes and no.
var answers = map[string]bool{
	"yes": true, "y": true, "true": true, "on": true, "1": true, "x": true,
	"no": false, "n": false, "false": false, "off": false, "0": false, "": false,
}

func yesOrNo(into *bool) reader {
	return scalar(func(key, value string) error {
		var known bool
		if *into, known = answers[keyword(value)]; !known {
			return fmt.Errorf("%s must be yes or no, not %.40q", key, value)
		}
		return nil
	})
}

// share reads yes, no, or a number from 0 to 1.
func share(into *float64) reader {
	return func(key string, n *yaml.Node) error {
		yes, known := answers[keyword(n.Value)]
		if !known || n.Value == "" {
			return number(into, 0, 1)(key+", unless it is yes or no,", n)
		}
		if *into = 0; yes {
			*into = 1
		}
		return nil
	}
}

// appending reads a list in place of the built-in one.
func appending[T any](items *[]T, least, most int, each func(*T) reader) reader {
	return func(key string, n *yaml.Node) error {
		*items = nil
		return list(least, most, func(key string, n *yaml.Node) error {
			var item T
			err := each(&item)(key, n)
			*items = append(*items, item)
			return err
		})(key, n)
	}
}

func number[T int | float64](into *T, least, most T) reader {
	return scalar(func(key, value string) error {
		digits, percent := strings.CutSuffix(tidy(value), "%")
		x, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
		if percent {
			x /= 100
		}
		if err != nil || math.IsNaN(x) || x < float64(least) || x > float64(most) {
			return fmt.Errorf("%s must be a number from %v to %v, with a point for decimals, not %.40q", key, least, most, value)
		}
		if *into = T(x); float64(*into) != x {
			return fmt.Errorf("%s must be a whole number, not %.40q", key, value)
		}
		return nil
	})
}

// units spells units as time.ParseDuration does. A longer spelling comes first.
var units = strings.NewReplacer(" ", "", "hours", "h", "hour", "h", "minutes", "m", "minute", "m", "mins", "m", "min", "m",
	"days", "d", "day", "d", "seconds", "s", "second", "s", "secs", "s", "sec", "s")

func duration(into *time.Duration, least, most time.Duration) reader {
	return scalar(func(key, value string) (err error) {
		text := units.Replace(strings.ToLower(tidy(value)))
		*into, err = time.ParseDuration(text)
		if count, ok := strings.CutSuffix(text, "d"); ok {
			var days float64
			days, err = strconv.ParseFloat(count, 64)
			*into = time.Duration(days * float64(Day))
		}
		if err != nil || *into < least || *into > most {
			return fmt.Errorf("%s must be from %s to %s, with its unit (30s, 5m, 1h, 2d), not %.40q", key, flagValue(least), flagValue(most), value)
		}
		return nil
	})
}

// flagValue writes a duration as people do on a command line.
func flagValue(d time.Duration) string {
	if d >= Day && d%Day == 0 {
		return fmt.Sprint(int(d/Day), "d")
	}
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}
