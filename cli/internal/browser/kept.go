package browser

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// kept reports whether got says what want says, so that the page has at most
// reformatted it: its case, its spacing, or the punctuation of a number or a code.
func kept(want, got string) bool {
	if squeeze(want) == squeeze(got) {
		return true
	}
	if want == "" {
		return skeleton(got) == "" // What an empty mask shows.
	}
	if amount, isNumber := numberIn(want); isNumber && (strings.ContainsAny(want, ".-") || skeleton(want) != skeleton(got)) {
		other, isNumber := numberIn(strings.TrimFunc(got, func(r rune) bool { return !unicode.IsDigit(r) && r != '-' && r != '.' }))
		european, isEuropean := numberIn(strings.NewReplacer(".", "", ",", ".").Replace(strings.TrimFunc(got, func(r rune) bool { return !unicode.IsDigit(r) && r != '-' })))
		if isNumber && other == amount || isEuropean && european == amount && strings.Contains(got, ",") {
			return true
		}
		if strings.ContainsAny(want, ".-") {
			return false
		}
	}
	if isCodeLike(want) {
		code, hasCode := strings.CutSuffix(skeleton(got), skeleton(want))
		return hasCode && (code == "" || len(code) <= 3 && strings.HasPrefix(got, "+"+code)) || sameDate(want, got)
	}
	// Words may be joined into a slug, and gain punctuation, but lose nothing.
	words := func(text string) string {
		return squeeze(strings.NewReplacer("-", " ", "_", " ").Replace(text))
	}
	return skeleton(want) == skeleton(got) && isSubsequence(words(want), words(got)) || sameDate(want, got)
}

// squeeze drops differences of case and of white space.
func squeeze(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), " ")) }

// skeleton is the letters and digits alone.
func skeleton(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

// isCodeLike holds for phone, card and postal numbers, whose punctuation means nothing.
func isCodeLike(text string) bool {
	digits, others := 0, 0
	for _, r := range text {
		switch {
		case unicode.IsDigit(r):
			digits++
		case unicode.IsLetter(r):
			others++
		case !strings.ContainsRune(" -().,/+:$€£", r):
			return false
		}
	}
	return digits > 0 && digits >= others
}

// numberIn reads a decimal of up to 15 digits, which a float holds exactly.
func numberIn(text string) (float64, bool) {
	plain := strings.NewReplacer(",", "", " ", "", "\u00a0", "", "$", "", "€", "", "£", "").Replace(text)
	n, err := strconv.ParseFloat(plain, 64)
	return n, err == nil && len(skeleton(plain)) <= 15 && !strings.ContainsFunc(plain, unicode.IsLetter)
}

func sameDate(want, got string) bool {
	readings := func(text string) (days []time.Time) {
		for _, layout := range []string{"2006-1-2", "2006/1/2", "1/2/2006", "2/1/2006", "2.1.2006", "2-1-2006", "January 2, 2006", "Jan 2, 2006", "2 January 2006", "2 Jan 2006"} {
			if day, err := time.Parse(layout, strings.TrimSpace(text)); err == nil {
				days = append(days, day)
			}
		}
		return days
	}
	return slices.ContainsFunc(readings(want), func(day time.Time) bool { return slices.ContainsFunc(readings(got), day.Equal) })
}

func isSubsequence(part, whole string) bool {
	for _, r := range part {
		_, rest, found := strings.Cut(whole, string(r))
		if whole = rest; !found {
			return false
		}
	}
	return true
}
