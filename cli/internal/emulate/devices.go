package emulate

import (
	"strings"

	"chrome-use/cli/internal/state"
	"chrome-use/internal/fault"
)

const (
	iPhone  = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.0 Mobile/15E148 Safari/604.1"
	iPad    = "Mozilla/5.0 (iPad; CPU OS 18_0 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.0 Mobile/15E148 Safari/604.1"
	android = "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/144.0.0.0 Mobile Safari/537.36"
)

var devices = []struct {
	name          string
	width, height int
	scale         float64
	userAgent     string
}{
	{"iPhone SE", 375, 667, 2, iPhone},
	{"iPhone 12", 390, 844, 3, iPhone},
	{"iPhone 13", 390, 844, 3, iPhone},
	{"iPhone 14", 390, 844, 3, iPhone},
	{"iPhone 15", 393, 852, 3, iPhone},
	{"iPhone 16", 393, 852, 3, iPhone},
	{"iPhone 16 Pro", 402, 874, 3, iPhone},
	{"iPhone 17", 402, 874, 3, iPhone},
	{"iPad", 820, 1180, 2, iPad},
	{"iPad Pro", 1024, 1366, 2, iPad},
	{"Pixel 7", 412, 915, 2.625, android},
	{"Pixel 9", 412, 923, 2.625, android},
	{"Galaxy S25", 360, 780, 3, android},
}

// Device finds a phone or a tablet by its name.
func Device(name string) (*state.Screen, error) {
	var names []string
	bare := strings.NewReplacer(" ", "", "-", "", "_", "").Replace
	for _, d := range devices {
		if names = append(names, d.name); strings.EqualFold(bare(d.name), bare(name)) {
			return &state.Screen{Width: d.width, Height: d.height, Scale: d.scale, Mobile: true, UserAgent: d.userAgent}, nil
		}
	}
	return nil, fault.New(fault.Usage, "%q is not one of: %s", name, strings.Join(names, ", ")).Try("for any other: chrome-use set viewport WIDTH HEIGHT SCALE")
}
