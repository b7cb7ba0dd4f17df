package fingerprint

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"exitzero/rules"
)

// noise is text that differs between runs of one bug. Its regexp runs only on text that has one of its hints.
type noise struct {
	hints   string // separated by "|"
	regexp  func() *regexp.Regexp
	replace func(re *regexp.Regexp, text string) string
}

func newNoise(hints, source, replacement string) noise {
	return noise{hints, rules.LazyRegexp(source), func(re *regexp.Regexp, text string) string { return re.ReplaceAllString(text, replacement) }}
}

func noiseFunc(hints, source string, replace func(match string) string) noise {
	return noise{hints, rules.LazyRegexp(source), func(re *regexp.Regexp, text string) string { return re.ReplaceAllStringFunc(text, replace) }}
}

const (
	digits   = "0123456789"
	anyDigit = "0|1|2|3|4|5|6|7|8|9"
	clock    = `\d?\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d| [AP]M)?`
	units    = `(?:\d+[hm])*\d+(?:\.\d+)? ?(?:[mnuµ]?s|secs?|(?:milli)?seconds?|minutes?)\b`
)

// accidents differ between runs wherever they stand, even in a value that an assertion compares.
var accidents = []noise{
	noiseFunc("/tmp/|/var/folders/|temp/|Temp/|TEMP/", `(?i)(?:/tmp|/var/folders/[^/\s]+/[^/\s]+/T|/_?temp)/[^\s'":,)]+`, temporaryPath),
	noiseFunc("/", `(?:^|[\s'"(=])(?:file://)?(?:[A-Za-z]:)?/(?:[^\s'"/:]+/){2,}[^\s'"/:]+`, withoutCheckout),
	newNoise("tmp", `\btmp(?:[a-z0-9][a-z0-9_]{7}|\.[A-Za-z0-9]{10}|\w*\d\w*[A-Za-z]\w*)\b|/tmp\w{6,10}\b`, "<tmp>"),
	newNoise("node_modules/.", `(node_modules/\.[\w.-]+-)[A-Za-z0-9]{8}\b`, "$1"),
	newNoise(anyDigit, `\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b|\bat 0x[0-9a-fA-F]{7,}\b|\b0x[0-9a-fA-F]{9,}\b|\+0x[0-9a-f]+\b|@[0-9a-f]{6,8}\b`, "<id>"),
}

// circumstances say when and where a failure happened, unless an assertion quotes them.
var circumstances = []noise{
	newNoise(":", `\d{4}[-/]\d\d[-/]\d\d[T _]`+clock+`|\b[A-Z][a-z]{2},? (?:[A-Z][a-z]{2} +\d+|\d+ [A-Z][a-z]{2}) (?:\d{4} )?`+clock+`(?: \d{4})?`, "<time>"),
	newNoise(":", `(?:^|\| |\[)(?:[IWEF]\d{4} `+clock+` +\d+|`+clock+`| *\d+\.\d{3,6}\])`, "<time>"),
	newNoise(anyDigit, `(?i)(?:\b(?:after|in|took|within|elapsed|time|duration|waited)[ :=]+)`+units, "<duration>"),
	newNoise(": line ", `(: line \d+:) +\d+ ([A-Z])`, "$1 $2"), // the process that a signal ended
	newNoise("->", `[\d.]+:\d{5}->`, "->"), // our own end of a connection
	newNoise(anyDigit, `(?i)(\b(?:pid|process|goroutine|thread|line|seed)[ =:#-]*|(?:^|\| )==|\(node:|' \()\d+|(\.[a-z]{1,5})(?::\d+:\d+|\(\d+,\d+\)|:\[\d+,\d+\])`, "$1$2"),
}

// measurements may also be the values that an assertion compares, quoted or not.
var measurements = []noise{
	newNoise(anyDigit, `\b\d{4}[-/]\d\d[-/]\d\d(?:[T _][\d:.,]+Z?)?|\b`+clock+`|20\d\d[01]\d[0-3]\d[T_-]?\d{6}\b`, "<time>"),
	newNoise(anyDigit, `(?i)\b`+units+`|:\d+kB\b`, "<amount>"),
	noiseFunc(anyDigit, `\b0x[0-9a-fA-F]{7,}\b|\b[0-9a-f]{8,}\b`, withoutIdentifier),
	newNoise(anyDigit, `\b1[6-9]\d{8}(?:\d{3}|\.\d+)?\b`, "<time>"),
}

var (
	comparisonWords = []string{"assert", "expected", "received", "want", " != ", " == ", "left:", "right:"}
	quotedValue     = rules.LazyRegexp(`\B'[^'|]*'\B|\B"[^"|]*"\B`)
)

// Normalize removes times, durations, addresses and temporary names, but not the values of a comparison.
func Normalize(text string) string {
	text = without(accidents, strings.ReplaceAll(strings.ReplaceAll(text, `\\`, "/"), `\`, "/"))
	lower := strings.ReplaceAll(strings.ToLower(text), "unexpected", "")
	if slices.ContainsFunc(comparisonWords, func(word string) bool { return strings.Contains(lower, word) }) {
		values := quotedValue().FindAllString(text, -1)
		text = without(circumstances, quotedValue().ReplaceAllString(text, "''")) + strings.Join(values, "")
	} else {
		text = without(measurements, without(circumstances, text))
	}
	return strings.Join(strings.Fields(text), " ")
}

func without(noises []noise, text string) string {
	for _, n := range noises {
		if slices.ContainsFunc(strings.Split(n.hints, "|"), func(hint string) bool { return strings.Contains(text, hint) }) {
			text = n.replace(n.regexp(), text)
		}
	}
	return text
}

// temporaryPath keeps only the last name of a path in a temporary folder, and not that if a program made it up.
func temporaryPath(match string) string {
	match = strings.TrimRight(match, "./")
	name := path.Base(match)
	stem := strings.TrimSuffix(name, path.Ext(name))
	atTop := slices.Contains([]string{"tmp", "temp", "_temp", "t"}, strings.ToLower(path.Base(path.Dir(match))))
	mixedCase := len(stem) > 1 && strings.ContainsFunc(stem[1:], unicode.IsUpper)
	severalDigits := strings.IndexAny(name, digits) != strings.LastIndexAny(name, digits)
	if severalDigits || strings.HasPrefix(name, "tmp") || atTop && (stem == name || strings.ContainsAny(stem, digits)) || mixedCase && (atTop || stem == name) {
		name = ""
	}
	return "<tmp>/" + name
}

// withoutCheckout keeps the last two names of an absolute path, and all of a web route.
func withoutCheckout(match string) string {
	names := strings.Split(match, "/")
	if first := names[1]; first == "api" || len(first) > 1 && strings.TrimRight(first, digits) == "v" {
		return match
	}
	return " <dir>/" + strings.Join(names[len(names)-2:], "/")
}

// withoutIdentifier drops an address or a hash, but keeps a plain number and a Windows status code.
func withoutIdentifier(match string) string {
	isStatus := len(match) == len("0xC0000005") && slices.Contains([]string{"0xc0", "0x80"}, strings.ToLower(match[:4]))
	if isStatus || strings.Trim(match, digits) == "" || !strings.ContainsAny(match, digits) {
		return match
	}
	return "<id>"
}
