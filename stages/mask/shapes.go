package mask

import (
	"regexp"
	"slices"
	"strings"

	"exitzero/rules"
)

// shape is a secret that its own form gives away, or the syntax around it. Its regexp's last group is the secret.
type shape struct {
	// hints are lower-case texts, one of which must be present before the regexp is compiled or run.
	hints  []string
	regexp func() *regexp.Regexp
	// secret has the last word on a match, given its groups and the text that follows it.
	secret func(groups []string, after string) bool
}

func (s shape) find(text string) []span {
	var found []span
	for _, at := range s.regexp().FindAllStringSubmatchIndex(text, -1) {
		groups := make([]string, len(at)/2)
		for i := range groups {
			groups[i] = text[max(at[2*i], 0):max(at[2*i+1], 0)]
		}
		start, end := at[len(at)-2], at[len(at)-1]
		if !strings.HasPrefix(text[start:], Marker) && (s.secret == nil || s.secret(groups, text[end:])) {
			found = append(found, span{start, end})
		}
	}
	return found
}

// issued is the shape of the keys that start with one of a list of prefixes. They also follow an escape, as in \n or %3A.
func issued(prefixes, body string, secret func([]string, string) bool) shape {
	starts := strings.Join(strings.Fields(regexp.QuoteMeta(prefixes)), "|")
	return shape{strings.Fields(strings.ToLower(prefixes)), rules.LazyRegexp(`(?:\b|_|\\[nrt]|%\w\w|\[[\d;]*m)((?:` + starts + `)` + body + `)`), secret}
}

// argument is a command's argument that is not a variable.
const argument = `["']?([^\s"'$][^\s"']*)`

var shapes = []shape{
	issued("ghp_ gho_ ghu_ ghs_ ghr_ npm_ hf_ dop_v1_ gsk_", `[A-Za-z0-9]{20,}`, nil),
	issued("github_pat_ glpat- glrt- gldt- glptt- pypi-Ag dckr_pat_ sk- GOCSPX- AGE-SECRET-KEY- ya29. hvs. AIza", `[\w-]{16,}`, nil),
	issued("sk_live_ sk_test_ rk_live_ rk_test_ whsec_ xoxa- xoxb- xoxe- xoxp- xoxr- xoxs- xapp-", `[\w-]{10,}`, nil),
	issued("shpat_ shpss_ xai- lin_api_ ATATT dapi sq0atp- sq0csp- glsa_ sntrys_ r8_ pplx- nvapi- rubygems_ PMAK- sbp_ dp.st. dp.pt. key- LS0tLS1CRUdJTi",
		`[A-Za-z0-9]{24}[\w=+-]*`, holdsDigit),
	issued("AKIA ASIA", `[A-Z0-9]{16}\b`, nil),
	issued("SG.", `[\w-]{16,}\.[\w-]{16,}`, nil),
	issued("eyJ", `[\w-]{8,}\.[\w-]{4,}\.[\w-]*`, nil),
	{hints: []string{"$2a$", "$2b$", "$2y$"}, regexp: rules.LazyRegexp(`(\$2[aby]\$\d\d\$[\w./]{53})`)},
	{hints: []string{":aa"}, regexp: rules.LazyRegexp(`(\d{8,10}:AA[\w-]{30,})`)},
	{hints: []string{"hooks.slack.com", "webhook"},
		regexp: rules.LazyRegexp(`(?:hooks\.slack\.com/\w+/|discord(?:app)?\.com/api/webhooks/|webhook\.office\.com/)([^\s"']+)`)},
	{hints: []string{"://"}, regexp: rules.LazyRegexp(`://[^\s/:@"']*:([^\s"']+)@[\w\[]`), secret: notPortAndPath},
	{hints: []string{"://"}, regexp: rules.LazyRegexp(`https?://([\w-]{20,})@`)},
	{hints: []string{"@tcp(", "jdbc:oracle"}, regexp: rules.LazyRegexp(`(?:\w:|thin:\w+/)([^\s"':@]+)@(?:tcp\(|[\w/.]+:\d)`), secret: notPlaceholder},
	{hints: []string{"sig=", "signature=", "key="}, regexp: rules.LazyRegexp(`(?i)[?&][\w-]*(?:sig|signature|key)=([\w%+/=.-]{12,})`)},
	{hints: []string{"authorization"}, secret: isHeaderValue,
		regexp: rules.LazyRegexp(`(?i)authorization\\?["']?\]?\s?[:=,] ?\\?["']?(?:(bearer|basic|token|digest|api-?key|negotiate|bot) +)?([\w~+/=.%-]{3,})`)},
	{hints: []string{"cookie"}, regexp: rules.LazyRegexp(`(?i)cookie["']?: ?["']?([\w.-]+=[^\s"';]+(?:; ?[\w.:-]+=[^\s"';]+)*)`)},
	{hints: []string{"bearer "}, regexp: rules.LazyRegexp(`(?i)\bbearer +([\w~+/=.-]{12,})`), secret: holdsDigit},
	{hints: []string{"curl ", "mysql", "login ", "sshpass ", "redis-cli "},
		regexp: rules.LazyRegexp(`(?:curl .*?(?:-u|--user)[ =]?["']?[^\s:]+:|mysql\w* (?:.* )?-p|(?:login|sshpass) (?:.* )?-p +|redis-cli (?:.* )?-a +)` + argument)},
	{hints: []string{" pass:", "::add-mask::", "identified by", "machine "},
		regexp: rules.LazyRegexp(`(?:-pass\w* pass:|::add-mask::|IDENTIFIED BY |identified by '|machine \S+ login \S+ password )` + argument)},
	{hints: []string{"auth=(", "basicauth("}, regexp: rules.LazyRegexp(`(?:auth=|BasicAuth)\([^,()\n]+, ?["']([^"'\n]+)["']\)`)},
}

func last(groups []string) string { return groups[len(groups)-1] }

func holdsDigit(groups []string, _ string) bool { return hasDigit(last(groups)) }

func notPlaceholder(groups []string, _ string) bool { return !isPlaceholder(last(groups)) }

// notPortAndPath spares "host:8080/@scope/name".
func notPortAndPath(groups []string, _ string) bool {
	rest := strings.TrimLeft(last(groups), "0123456789")
	return rest == last(groups) || !strings.HasPrefix(rest, "/")
}

// isHeaderValue spares code and prose, which name no scheme before a value.
func isHeaderValue(groups []string, after string) bool {
	scheme, value := groups[1], last(groups)
	return !strings.HasPrefix(after, "(") && !isReference(value) && (scheme != "" && !slices.Contains(plainValues, value) || len(value) >= 8 && hasDigit(value) || len(value) >= 20 && !strings.ContainsAny(value, "._-"))
}
