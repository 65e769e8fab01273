package traffic

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"chrome-use/cli/internal/secret"
	"chrome-use/internal/printable"
	"chrome-use/internal/release"
)

// Timing is the phases of an exchange in milliseconds, as HAR has them: -1 is one that did not happen.
type Timing struct {
	Blocked float64 `json:"blocked"`
	DNS     float64 `json:"dns"`
	Connect float64 `json:"connect"`
	SSL     float64 `json:"ssl"`
	Send    float64 `json:"send"`
	Wait    float64 `json:"wait"`
	Receive float64 `json:"receive"`
}

func (t Timing) total() float64 {
	return max(t.Blocked, 0) + max(t.DNS, 0) + max(t.Connect, 0) + t.Send + t.Wait + t.Receive
}

func (x *Exchange) timing() Timing {
	marks := x.response.Get("timing")
	round := func(ms float64) float64 { return math.Round(max(ms, 0)*1000) / 1000 }
	span := func(from, to string) float64 {
		if marks.Get(from).Num < 0 {
			return -1
		}
		return round(marks.Get(to).Num - marks.Get(from).Num)
	}
	if !marks.Exists() {
		return Timing{Blocked: -1, DNS: -1, Connect: -1, SSL: -1, Wait: float64(x.Millis)}
	}
	t := Timing{
		DNS: span("dnsStart", "dnsEnd"), Connect: span("connectStart", "connectEnd"), SSL: span("sslStart", "sslEnd"),
		Send: max(span("sendStart", "sendEnd"), 0), Wait: max(span("sendEnd", "receiveHeadersEnd"), 0),
		Receive: round((x.ended-marks.Get("requestTime").Num)*1000 - marks.Get("receiveHeadersEnd").Num),
	}
	t.Blocked = round((x.ended-x.began.Get("timestamp").Num)*1000 - t.total())
	return t
}

func valueOf(headers []Header, name string) string {
	if at := slices.IndexFunc(headers, func(h Header) bool { return strings.EqualFold(h.Name, name) }); at >= 0 {
		return headers[at].Value
	}
	return ""
}

func cookiesOf(headers []Header) []Header {
	found := []Header{}
	all := http.Header{}
	for _, h := range headers {
		if h.Value != secret.Hidden {
			all.Add(h.Name, h.Value)
		}
	}
	for _, c := range append((&http.Request{Header: all}).Cookies(), (&http.Response{Header: all}).Cookies()...) {
		found = append(found, Header{c.Name, c.Value})
	}
	return found
}

// Entry is the exchange as one line of JSON, an entry of HAR 1.2.
func (d *Detail) Entry() (string, error) {
	type object = map[string]any
	query := []Header{}
	_, pairs, _ := strings.Cut(d.URL, "?")
	for pair := range strings.FieldsFuncSeq(pairs, func(r rune) bool { return r == '&' }) {
		name, value, _ := strings.Cut(pair, "=")
		plain := func(text string) string {
			unescaped, _ := url.QueryUnescape(text)
			return cmp.Or(unescaped, text)
		}
		query = append(query, Header{plain(name), plain(value)})
	}
	protocol := strings.ToUpper(d.response.Get("protocol").Str)
	request := object{
		"method": d.Method, "url": d.URL, "httpVersion": protocol, "cookies": cookiesOf(d.RequestHeaders), "headers": d.RequestHeaders,
		"queryString": query, "headersSize": -1, "bodySize": d.RequestBody.Size,
	}
	if d.RequestBody.Size > 0 {
		request["postData"] = object{"mimeType": valueOf(d.RequestHeaders, "content-type"), "text": d.RequestBody.Text}
	}
	content := object{"size": d.ResponseBody.Size, "mimeType": cmp.Or(d.response.Get("mimeType").Str, "x-unknown"), "text": d.ResponseBody.Text}
	if d.ResponseBody.Base64 {
		content["encoding"] = "base64"
	} else if d.ResponseBody.Missing {
		delete(content, "text")
		content["comment"] = "Chrome did not keep this body"
	}
	return printable.JSON(object{
		"startedDateTime": time.UnixMicro(int64(d.began.Get("wallTime").Num * 1e6)).UTC().Format("2006-01-02T15:04:05.000Z"),
		"time":            d.Timing.total(), "timings": d.Timing, "cache": object{}, "request": request, "_resourceType": d.Type,
		"response": object{
			"status": d.Status, "statusText": d.response.Get("statusText").Str, "httpVersion": protocol, "cookies": cookiesOf(d.ResponseHeaders),
			"headers": d.ResponseHeaders, "content": content, "redirectURL": valueOf(d.ResponseHeaders, "location"),
			"headersSize": -1, "bodySize": -1, "_transferSize": d.Bytes, "_error": d.Failure,
		},
	})
}

// WriteHAR makes a HAR file of lines from Entry, in the order that they began. It holds one at a time.
func WriteHAR(out io.Writer, lines io.ReaderAt) (entries int, err error) {
	type place struct {
		began        string
		offset, size int64
	}
	var places []place
	in := bufio.NewReader(io.NewSectionReader(lines, 0, math.MaxInt64))
	for offset := int64(0); ; {
		line, err := in.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return 0, err
		}
		places = append(places, place{gjson.GetBytes(line, "startedDateTime").Str, offset, int64(len(bytes.TrimSpace(line)))})
		offset += int64(len(line))
	}
	slices.SortStableFunc(places, func(a, b place) int { return cmp.Compare(a.began, b.began) })
	w := bufio.NewWriter(out)
	_, _ = fmt.Fprintf(w, `{"log":{"version":"1.2","creator":{"name":"chrome-use","version":%q},"entries":[`, release.Version)
	for i, p := range places {
		_, _ = w.WriteString(map[bool]string{true: "\n", false: ",\n"}[i == 0])
		if _, err := io.Copy(w, io.NewSectionReader(lines, p.offset, p.size)); err != nil {
			return 0, err
		}
	}
	_, _ = w.WriteString("\n]}}\n")
	return len(places), w.Flush()
}
