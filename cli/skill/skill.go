// Package skill is the guide that teaches an agent chrome-use, in the Agent
// Skills format: SKILL.md, and the references that it loads on demand.
package skill

import (
	"embed"
	"io/fs"
	"path"
	"strings"
)

//go:embed SKILL.md references/*.md
var files embed.FS

// Guide is SKILL.md, which is called core, or one of its references.
type Guide struct {
	Name  string `json:"name"`
	Title string `json:"title"`
	// Path is its place in the skill's folder.
	Path    string `json:"path"`
	Content string `json:"-"`
}

// Guides lists them, core first.
func Guides() (guides []Guide) {
	references, _ := fs.Glob(files, "references/*.md")
	for _, file := range append([]string{"SKILL.md"}, references...) {
		content, _ := files.ReadFile(file)
		_, heading, _ := strings.Cut("\n"+string(content), "\n# ")
		title, _, _ := strings.Cut(heading, "\n")
		guides = append(guides, Guide{strings.TrimSuffix(path.Base(file), ".md"), title, file, string(content)})
	}
	guides[0].Name = "core"
	return guides
}
