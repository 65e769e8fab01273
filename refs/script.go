// Package refs is what a snapshot is made of: the code that runs in the page, the
// lines that it returns and how they print, the numbering of refs, and selectors.
package refs

import (
	"embed"
	"hash/crc32"
	"io"
	"io/fs"
	"strconv"
	"sync"

	"chrome-use/internal/script"
)

// World names the isolated world that holds the code and the ref table.
const World = "chrome-use"

//go:embed js/*.js
var embedded embed.FS

var modules, _ = fs.Sub(embedded, "js")

// global is keyed by content, so that each version of the CLI runs its own code.
var global = sync.OnceValue(func() string {
	// Every command pays for this, and one small buffer costs less than a copy of each file.
	hash, buffer := crc32.NewIEEE(), make([]byte, 4096)
	files, _ := fs.ReadDir(modules, ".")
	for _, file := range files {
		source, _ := modules.Open(file.Name())
		_, _ = io.CopyBuffer(hash, source, buffer)
	}
	return "globalThis.__chromeUse_" + strconv.FormatUint(uint64(hash.Sum32()), 36)
})

// Installer is an expression that installs the code in the world, unless it is
// there, and yields the document.
func Installer() string {
	return global() + " ??= (() => {" + script.Bundle(modules, "main.js", "run") + "})(); document"
}

// Caller is a function to call on that document with the arguments of run in
// js/main.js. It returns undefined if the code has to be installed again.
func Caller() string {
	return "function(...a){return this===document?" + global() + "?.(...a):undefined}"
}
