package login

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/kballard/go-shellquote"

	"chrome-use/cli/internal/userfile"
)

// fromCURL reads a command as DevTools copies it for bash or for cmd.
func fromCURL(file userfile.File, like Cookie) (cookies []Cookie, err error) {
	words, err := shellquote.Split(plainQuotes(file.Text))
	if err != nil {
		return nil, file.Fault(len(strings.TrimSpace(file.Text)), "a quote of the cURL command is not closed").Try("copy the whole command again")
	}
	var headers []string
	address := ""
	for i := 0; i < len(words); i++ {
		flag, value := words[i], ""
		takesValue := slices.Contains(strings.Fields("-H --header -b --cookie --url -X --request -d --data --data-raw --data-binary --data-urlencode -e --referer -A --user-agent -u --user -x --proxy"), flag)
		if takesValue && i+1 < len(words) {
			i++
			value = words[i]
		}
		switch name, rest, _ := strings.Cut(value, ":"); {
		case flag == "-b" || flag == "--cookie":
			headers = append(headers, value)
		case (flag == "-H" || flag == "--header") && strings.EqualFold(strings.TrimSpace(name), "cookie"):
			headers = append(headers, rest)
		case flag == "--url":
			flag = value
			fallthrough
		case !takesValue:
			if host := HostOf(flag); host != "" && address != "" && host != HostOf(address) {
				return nil, file.Fault(strings.Index(file.Text, host), "it holds requests to several sites").Try("copy one request")
			} else if host != "" {
				address = flag
			}
		}
	}
	like.Domain = cmp.Or(like.Domain, HostOf(address))
	like.Secure = like.Secure || strings.HasPrefix(address, "https:") && like.For(HostOf(address))
	for _, header := range headers {
		start := strings.FieldsFunc(header+" x", func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })[0]
		flag := regexp.MustCompile(`(?i)(-b|cookie:?)\W*` + start).FindStringIndex(file.Text)
		if cookies, err = appendPairs(cookies, file, append(flag, 0)[0], header, like); err != nil {
			return nil, err
		}
	}
	return cookies, nil
}

// plainQuotes rewrites cmd's carets and bash's $'…' as what a POSIX shell reads.
func plainQuotes(text string) string {
	if regexp.MustCompile(`^\s*\S+\s+(--?\S+\s+)*\^?"`).MatchString(text) && regexp.MustCompile(`\^("|\s*\n)`).MatchString(text) {
		text = regexp.MustCompile(`\^[ \t]*\n`).ReplaceAllString(text, "")
		return regexp.MustCompile(`\^(.)`).ReplaceAllString(text, "$1")
	}
	return regexp.MustCompile(`(?s)\\[ \t]*\n|\\.|'[^']*'|"(?:[^"\\]|\\.)*"|\$'(?:[^'\\]|\\.)*'`).ReplaceAllStringFunc(text, func(part string) string {
		if part[0] == '\\' && strings.HasSuffix(part, "\n") {
			return " "
		} else if part[0] != '$' {
			return part
		}
		var plain []byte
		for rest := part[2 : len(part)-1]; rest != ""; {
			r, wide, tail, err := strconv.UnquoteChar(rest, '\'')
			switch {
			case err != nil:
				plain, tail = append(plain, rest[0]), rest[1:]
			case wide:
				plain = utf8.AppendRune(plain, r)
			default:
				plain = append(plain, byte(r))
			}
			rest = tail
		}
		return shellquote.Join(string(plain))
	})
}
