package browser

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"chrome-use/internal/fault"
)

// The protocol's bit for each modifier.
const (
	altBit = 1 << iota
	controlBit
	metaBit
	shiftBit
)

// key is one key of a US keyboard, or a character that it lacks.
type key struct {
	name, code, text string
	number           int
	// bit is set for a modifier, and shifted for a character that takes Shift.
	bit     int
	shifted bool
}

var namedKeys = []key{
	{name: "Enter", text: "\r", number: 13}, {name: "Tab", number: 9}, {name: "Escape", number: 27},
	{name: "Backspace", number: 8}, {name: "Delete", number: 46}, {name: "Insert", number: 45},
	{name: "ArrowLeft", number: 37}, {name: "ArrowUp", number: 38}, {name: "ArrowRight", number: 39}, {name: "ArrowDown", number: 40},
	{name: "Home", number: 36}, {name: "End", number: 35}, {name: "PageUp", number: 33}, {name: "PageDown", number: 34},
	{name: "CapsLock", number: 20}, {name: "ContextMenu", number: 93}, {name: "Pause", number: 19},
	{name: "Shift", code: "ShiftLeft", number: 16, bit: shiftBit}, {name: "Control", code: "ControlLeft", number: 17, bit: controlBit},
	{name: "Alt", code: "AltLeft", number: 18, bit: altBit}, {name: "Meta", code: "MetaLeft", number: 91, bit: metaBit},
}

var keyAliases = map[string]string{
	"return": "enter", "esc": "escape", "del": "delete", "space": " ", "plus": "+", "left": "arrowleft", "right": "arrowright",
	"up": "arrowup", "down": "arrowdown", "pgup": "pageup", "pgdn": "pagedown", "numpadenter": "enter",
	"ctrl": "control", "cmd": "meta", "command": "meta", "win": "meta", "option": "alt",
}

// The punctuation keys, without and with Shift.
const plainMarks, shiftedMarks, shiftedDigits = "`-=[]\\;',./", "~_+{}|:\"<>?", ")!@#$%^&*("

var (
	markCodes   = strings.Fields("Backquote Minus Equal BracketLeft BracketRight Backslash Semicolon Quote Comma Period Slash")
	markNumbers = []int{192, 189, 187, 219, 221, 220, 186, 222, 188, 190, 191}
)

func characterKey(r rune) key {
	k := key{name: string(r), text: string(r)}
	mark := max(strings.IndexRune(plainMarks, r), strings.IndexRune(shiftedMarks, r))
	digit := max(strings.IndexRune("0123456789", r), strings.IndexRune(shiftedDigits, r))
	switch upper := unicode.ToUpper(r); {
	case r == ' ':
		k.code, k.number = "Space", 32
	case r < utf8.RuneSelf && unicode.IsLetter(r):
		k.code, k.number, k.shifted = "Key"+string(upper), int(upper), r == upper
	case digit >= 0:
		k.code, k.number, k.shifted = "Digit"+strconv.Itoa(digit), '0'+digit, !unicode.IsDigit(r)
	case mark >= 0:
		k.code, k.number, k.shifted = markCodes[mark], markNumbers[mark], strings.ContainsRune(shiftedMarks, r)
	}
	return k
}

func parseKey(name string, mac bool) (key, error) {
	lower := strings.ToLower(name)
	if alias := keyAliases[lower]; alias != "" {
		name, lower = alias, alias
	}
	if lower == "controlormeta" || lower == "mod" {
		lower = map[bool]string{true: "meta", false: "control"}[mac]
	}
	if r, size := utf8.DecodeRuneInString(name); size > 0 && size == len(name) {
		return characterKey(r), nil
	}
	for _, k := range namedKeys {
		if strings.EqualFold(k.name, lower) || k.code != "" && strings.EqualFold(k.code, lower) {
			if k.code == "" {
				k.code = k.name
			}
			return k, nil
		}
	}
	if n, err := strconv.Atoi(strings.TrimPrefix(lower, "f")); err == nil && lower[0] == 'f' && n >= 1 && n <= 12 {
		return key{name: fmt.Sprint("F", n), code: fmt.Sprint("F", n), number: 111 + n}, nil
	}
	for _, r := range "abcdefghijklmnopqrstuvwxyz0123456789" + plainMarks {
		if k := characterKey(r); strings.EqualFold(k.code, lower) {
			return k, nil
		}
	}
	return key{}, fault.New(fault.Usage, "%q is not a key. Nothing was pressed.", name).
		Try("keys are Enter, Tab, Escape, Space, Backspace, Delete, ArrowDown, Home, PageDown, F5, one character, or a chord such as Control+a. For text: chrome-use keyboard type TEXT")
}

// CheckChord fails if a key or a chord cannot be pressed on any system.
func CheckChord(chord string) error {
	_, err := parseChord(chord, false)
	return err
}

// parseChord reads "Control+Shift+z": modifiers, then one key.
func parseChord(chord string, mac bool) ([]key, error) {
	names := strings.Split(chord, "+")
	if rest, ok := strings.CutSuffix(chord, "+"); ok && (rest == "" || strings.HasSuffix(rest, "+")) {
		names = append(names[:len(names)-2], "+")
	}
	keys := make([]key, len(names))
	for i, name := range names {
		var err error
		if keys[i], err = parseKey(name, mac); err != nil {
			return nil, err
		}
		if i < len(names)-1 && keys[i].bit == 0 {
			return nil, fault.New(fault.Usage, "%q is not a modifier. Nothing was pressed.", name).Try("modifiers are Control, Shift, Alt, Meta and ControlOrMeta")
		}
	}
	// Control+A means the A key, not a capital.
	if last := &keys[len(keys)-1]; len(keys) > 1 && strings.HasPrefix(last.code, "Key") {
		*last = characterKey(unicode.ToLower(rune(last.name[0])))
	}
	return keys, nil
}

// macCommands are the shortcuts that macOS carries out in its menus and text
// system, where the protocol's key events never arrive.
var macCommands = map[int]map[string]string{
	0: {
		"Backspace": "deleteBackward", "Delete": "deleteForward", "ArrowLeft": "moveLeft", "ArrowRight": "moveRight",
		"ArrowUp": "moveUp", "ArrowDown": "moveDown",
	},
	metaBit: {
		"KeyA": "selectAll", "KeyC": "copy", "KeyX": "cut", "KeyV": "paste", "KeyZ": "undo", "Backspace": "deleteToBeginningOfLine",
		"ArrowLeft": "moveToLeftEndOfLine", "ArrowRight": "moveToRightEndOfLine",
		"ArrowUp": "moveToBeginningOfDocument", "ArrowDown": "moveToEndOfDocument",
	},
	metaBit | shiftBit: {"KeyZ": "redo"},
	altBit:             {"ArrowLeft": "moveWordLeft", "ArrowRight": "moveWordRight", "Backspace": "deleteWordBackward", "Delete": "deleteWordForward"},
	controlBit:         {"KeyA": "moveToBeginningOfParagraph", "KeyE": "moveToEndOfParagraph", "KeyK": "deleteToEndOfParagraph"},
}

// event is the params of Input.dispatchKeyEvent.
func (k key) event(down bool, modifiers int, mac bool) params {
	if modifiers&shiftBit != 0 && !k.shifted && len(k.text) == 1 && k.name == k.text {
		plain := "0123456789" + plainMarks
		if at := strings.Index(plain, k.text); at >= 0 {
			k = characterKey(rune((shiftedDigits + shiftedMarks)[at]))
		} else {
			k = characterKey(unicode.ToUpper(rune(k.text[0])))
		}
	}
	if k.shifted {
		modifiers |= shiftBit
	}
	event := params{"type": "keyUp", "key": k.name, "code": k.code, "windowsVirtualKeyCode": k.number, "modifiers": modifiers}
	if !down {
		return event
	}
	if event["type"] = "rawKeyDown"; k.text != "" && modifiers&^shiftBit == 0 {
		event["type"], event["text"], event["unmodifiedText"] = "keyDown", k.text, k.text
	}
	command := macCommands[modifiers][k.code]
	if moves := macCommands[modifiers&^shiftBit][k.code]; command == "" && strings.HasPrefix(moves, "move") {
		command = moves + "AndModifySelection"
	}
	if mac && command != "" {
		event["commands"] = []string{command}
	}
	return event
}

func (t *Tab) heldModifiers() int {
	bits, _ := t.modifierBits(nil)
	return bits
}

// modifierBits adds named modifiers to those that keydown left down.
func (t *Tab) modifierBits(names []string) (bits int, err error) {
	for i, name := range slices.Concat(names, t.Held) {
		k, err := parseKey(name, t.Mac)
		if i < len(names) && (err != nil || k.bit == 0) {
			return 0, fault.New(fault.Usage, "%q is not a modifier", name).Try("modifiers are Control, Shift, Alt, Meta and ControlOrMeta")
		}
		bits |= k.bit
	}
	return bits, nil
}
