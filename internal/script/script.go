// Package script joins JavaScript modules into one function body that a page can run.
package script

import (
	"io/fs"
	"regexp"
	"strings"
)

// Bundle joins the modules that entry needs, each after those it imports, and drops
// their import and export words. They share one scope, a strict block, where a
// name declared twice is a syntax error.
func Bundle(modules fs.FS, entry, result string) string {
	imports := regexp.MustCompile(`(?m)^import \{[^}]*\} from "\./([^"]+)";\n`)
	var out strings.Builder
	seen := map[string]bool{}
	var add func(name string)
	add = func(name string) {
		if seen[name] {
			return
		}
		seen[name] = true
		source, err := fs.ReadFile(modules, name)
		if err != nil {
			panic(err) // The modules are embedded, and tsc checks their imports.
		}
		head := len(source)
		if at := strings.Index(string(source), "\nexport "); at >= 0 {
			head = at
		}
		body := 0
		for _, found := range imports.FindAllSubmatchIndex(source[:head], -1) {
			add(string(source[found[2]:found[3]]))
			body = found[1]
		}
		out.WriteString(strings.ReplaceAll("\n"+string(source[body:]), "\nexport ", "\n"))
	}
	add(entry)
	return `"use strict"; {` + out.String() + "\nreturn " + result + "; }"
}
