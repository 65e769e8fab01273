// Command chrome-use-proxy holds one approved connection to Chrome. The CLI
// starts it; there is no need to run it by hand.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"chrome-use/internal/release"
	"chrome-use/proxy"
)

func main() {
	socket := flag.String("socket", "", "serve clients on this `path`")
	version := flag.Bool("version", false, "print the version")
	flag.Parse()
	switch {
	case *version:
		fmt.Println("chrome-use-proxy", release.Version)
	case *socket == "":
		fmt.Fprintln(os.Stderr, "chrome-use starts this program when it needs it. Try: chrome-use status")
		os.Exit(2)
	default:
		if err := serve(*socket); err != nil && !errors.Is(err, proxy.ErrRunning) {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	}
}

func serve(socket string) error {
	// A full event buffer would otherwise be allowed as much garbage again.
	debug.SetGCPercent(40)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return proxy.Serve(ctx, socket)
}
