package mask

import (
	"slices"
	"strings"
)

const secretName = `[\w.-]*(?:passw(?:or)?d|passphrase|[_.-]pass|pwd|secret|token|(?:api|access|account|private|secret|signing|encryption|license|master|auth|app)[_-]?key|credentials?|_auth)(?:[_.-]?(?:key|value|base|id|\d+))*`

var nameHints = []string{"pass", "pwd", "secret", "token", "key", "credential", "_auth"}

var shapes = []shape{
	{hints: []string{"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "glrt-", "npm_", "pypi-ag", "hf_", "dop_v1_", "dckr_pat_", "gsk_"},
		regexp: compiled(`\b((?:gh[pousr]_|npm_|hf_|dop_v1_|gsk_)[A-Za-z0-9]{20,}|(?:github_pat_|glpat-|glrt-|pypi-Ag|dckr_pat_)[\w-]{16,})`)},
	{hints: []string{"sk-", "k_live_", "k_test_", "whsec_", "xox", "xapp-"},
		regexp: compiled(`\b(sk-[\w-]{16,}|(?:[sr]k_(?:live|test)_|whsec_)\w{10,}|(?:xox[a-z]|xapp)-[\w-]{10,})`)},
	{hints: []string{"akia", "asia", "aiza", "ya29.", "sg.", "hvs."},
		regexp: compiled(`\b((?:AKIA|ASIA)[A-Z0-9]{16}\b|AIza[\w-]{30,}|(?:ya29|hvs)\.[\w-]{20,}|SG\.[\w-]{16,}\.[\w-]{16,})`)},
	{hints: []string{"eyj"}, regexp: compiled(`\b(eyJ[\w-]{8,}\.[\w-]{4,}\.[\w-]*)`)},
	{hints: []string{"hooks.slack.com", "webhook"},
		regexp: compiled(`(?:hooks\.slack\.com/\w+/|discord(?:app)?\.com/api/webhooks/|webhook\.office\.com/)([^\s"']+)`)},
	{hints: []string{"://"}, regexp: compiled(`://[^\s/:@"']*:([^\s"']+)@[\w\[]`), secret: notPortAndPath},
	{hints: []string{"://"}, regexp: compiled(`https?://([\w-]{20,})@`)},
	{hints: []string{"sig=", "signature=", "key="}, regexp: compiled(`(?i)[?&][\w-]*(?:sig|signature|key)=([\w%+/=.-]{12,})`)},
	{hints: []string{"authorization", "cookie"},
		regexp: compiled(`(?i)(?:authorization|cookie)["']?\s?[:=] ?["']?(?:(?:bearer|basic|token|digest) +)?([\w~+/=.%-]{8,})`), secret: notCode},
	{hints: []string{"bearer "}, regexp: compiled(`(?i)\bbearer +([\w~+/=.-]{12,})`), secret: hasDigit},
	{hints: []string{"curl ", "mysql", "login ", "sshpass "},
		regexp: compiled(`(?:curl .*?(?:-u|--user)[ =]?["']?[^\s:]+:|mysql\w* (?:.* )?-p["']?|(?:login|sshpass) (?:.* )?-p +["']?)([^\s"'$][^\s"']*)`)},
	{hints: []string{"--"}, regexp: compiled(`(?i)(?:^|\s)--[\w-]*(?:password|token|secret|api-?key) +["']?([^\s"'$<-][^\s"']{3,})`), secret: notProse},
	{hints: []string{"</pass", "</token", "</secret"}, regexp: compiled(`(?i)<(?:password|passphrase|token|secret)>([^<$\n]+)</`)},
	{hints: []string{"x-", "-token:"}, regexp: compiled(`(?i)\b(?:x-[\w-]*(?:key|token|secret)|(?:private|job)-token): +([\w~+/=.-]{8,})`)},
	// A variable as a shell or a .env file sets it: the value runs to the next space, whatever it holds.
	{hints: nameHints, secret: isVariableSecret,
		regexp: compiled(`(?m)(?:^|[\s"'])[+-]?(?:[A-Z0-9_]*(?:PASSWORD|PASSWD|SECRET|TOKEN)|[A-Z0-9_]+_(KEY|PASS|PAT))=([^\s"'=][^\s"']{2,})`)},
	{hints: nameHints, secret: isQuotedSecret,
		regexp: compiled(`(?i)(` + secretName + `)(?:\\?["']\]?)?(?:: ?\w+)?[ \t]*(?::=|=>|[:=])[ \t]*[bru]?\\?["']((?:[^"'\\\n]|\\[^"'\n]){4,})`)},
	{hints: nameHints, secret: isBareSecret,
		regexp: compiled(`(?i)(` + secretName + `)["']?([ \t]*[:=][ \t]*)([^\s"'=:&,;(){}\[\]<>][^\s"'&,;(){}\[\]<>]{2,})`)},
}

func last(groups []string) string { return groups[len(groups)-1] }

func hasDigit(groups []string, _ string) bool { return strings.ContainsAny(last(groups), "0123456789") }

// notPortAndPath spares "host:8080/@scope/name".
func notPortAndPath(groups []string, _ string) bool {
	rest := strings.TrimLeft(last(groups), "0123456789")
	return rest == last(groups) || !strings.HasPrefix(rest, "/")
}

func notCode(groups []string, after string) bool {
	return !strings.HasPrefix(after, "(") && (hasDigit(groups, "") || strings.Count(groups[0], " ") > 1 || len(last(groups)) >= 20)
}

func notProse(groups []string, _ string) bool {
	return !slices.Contains([]string{"flag", "option", "argument", "must", "requires", "instead", "string"}, last(groups))
}

func isPlaceholder(value string) bool {
	return strings.HasPrefix(value, "$") || strings.HasPrefix(value, "{") || strings.Trim(value, "*") == ""
}

func isPassword(name string) bool {
	name = strings.ToLower(name)
	return strings.Contains(name, "pass") || strings.Contains(name, "secret")
}

// isQuotedSecret spares a parser's "Unexpected token: 'else'".
func isQuotedSecret(groups []string, _ string) bool {
	name, value := groups[1], last(groups)
	if strings.EqualFold(name, "token") {
		return len(value) >= 8 && hasDigit(groups, "") || len(value) >= 16 && !strings.Contains(value, " ")
	}
	return !isPlaceholder(value) && !strings.EqualFold(name, "credentials")
}

// isVariableSecret spares source code, and a KEY that names an entry, such as SORT_KEY=name.
func isVariableSecret(groups []string, after string) bool {
	value := last(groups)
	if isPlaceholder(value) || strings.HasPrefix(value, "<") || strings.ContainsAny(value[len(value)-1:], "()[],;") || strings.Contains(value, Marker) ||
		strings.Contains(value, ";") && strings.Contains(value, "=") || slices.Contains(plainValues, strings.ToLower(value)) {
		return false
	}
	return groups[1] != "KEY" || len(value) >= 12 && hasDigit(groups, after) && !strings.HasPrefix(value, "/")
}

var plainValues = []string{"none", "null", "nil", "true", "false", "undefined", "str", "string", "bytes", "int", "bool", "required", "await", "new", "yes"}

// isBareSecret tells a value in a setting, URL or command line from an expression in source code.
func isBareSecret(groups []string, after string) bool {
	name, separator, value := groups[1], groups[2], last(groups)
	lower := strings.ToLower(value)
	switch {
	case isPlaceholder(value), slices.Contains(plainValues, lower), strings.HasSuffix(name, "PWD") && value[0] == '/',
		strings.HasPrefix(after, "("), strings.HasPrefix(after, "["), strings.HasPrefix(after, "{"), strings.HasPrefix(after, "<"):
		return false
	case hasDigit(groups, "") && len(value) >= 6, len(value) >= 16 && !strings.ContainsAny(value, "._") && (len(value) >= 24 || value == lower):
		return true
	case separator == "=" && name == strings.ToUpper(name):
		return true
	case strings.EqualFold(name, value) || strings.Contains(value, "."):
		return false
	case separator == "=": // before "," or ")" it may be a keyword argument, whose variable is named like a secret
		variable := strings.Contains(value, "_") || slices.ContainsFunc(nameHints, func(hint string) bool { return strings.Contains(lower, hint) })
		return !strings.HasPrefix(after, ",") && !strings.HasPrefix(after, ")") || isPassword(name) && len(value) >= 6 && !variable
	}
	ends := after == "" || after[0] == '\n' || after[0] == '\r'
	return ends && isPassword(name) && !strings.Contains(value, "_") && (strings.Contains(separator, ":") || name == strings.ToUpper(name))
}
