// Package policy is the limits that a person sets on an agent. They come from
// several places, and each place can only add to them.
package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"chrome-use/internal/fault"
)

// Category is what a command can do.
type Category string

// The categories. Local commands touch no page, and no limit applies to them.
const (
	Local    Category = "local"
	Read     Category = "read"
	Navigate Category = "navigate"
	Scroll   Category = "scroll"
	Emulate  Category = "emulate"
	Click    Category = "click"
	Fill     Category = "fill"
	Upload   Category = "upload"
	Download Category = "download"
	Eval     Category = "eval"
	Storage  Category = "storage"
	Network  Category = "network"
)

var (
	writing    = []Category{Click, Fill, Upload, Download, Eval, Storage, Network}
	categories = append([]Category{Read, Navigate, Scroll, Emulate}, writing...)
	// otherNames are agent-browser's.
	otherNames = map[string]Category{"snapshot": Read, "get": Read, "wait": Read, "state": Storage}
)

func parseCategories(list []string) (found []Category, err error) {
	for word := range entries(list) {
		category := cmp.Or(otherNames[strings.ToLower(word)], Category(strings.ToLower(word)))
		if !slices.Contains(categories, category) {
			return nil, fault.New(fault.Usage, "%.40q is not a category", word).Try("the categories are: %s", strings.Trim(fmt.Sprint(categories), "[]"))
		}
		found = append(found, category)
	}
	return found, nil
}

// Limits are all that is in force.
type Limits struct {
	Domains Domains
	// HoldFor is how long an action waits to be confirmed.
	HoldFor time.Duration
	// Boundaries puts markers around page text.
	Boundaries bool

	// denied maps a category to the setting that forbids it.
	denied map[Category]string
	held   []Category
}

// Check fails if the person has forbidden one of the categories.
func (l Limits) Check(what string, needs ...Category) error {
	for _, category := range needs {
		if by := l.denied[category]; by != "" {
			return fault.New(fault.PolicyDenied, "%s needs the category %s, which %s forbids. Nothing was done.", what, category, by).
				Try("tell the person; only they should change the limit")
		}
	}
	return nil
}

// Holds reports whether the person must first confirm one of the categories.
func (l Limits) Holds(needs ...Category) bool {
	return slices.ContainsFunc(needs, func(category Category) bool { return slices.Contains(l.held, category) })
}
