package mask

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestSecretsAreMasked(t *testing.T) {
	const s = "Zq7xK2mVw9RtY4uB8nLc3JdF6hGs1PaE5oWi"
	for _, c := range []struct{ before, secret, after string }{
		{"using ", "ghp_" + s, " now"}, {"", "github_pat_" + s, ""}, {"key ", "sk-or-v1-" + s, ""}, {"", "xoxb-12-" + s, ""},
		{"id ", "AKIA" + strings.ToUpper(s[:16]), ""}, {"", "eyJ" + s + "." + s + "." + s, ""}, {"", "sk_live_" + s, ""},
		{"postgres://app:", "hunter", "@db:5432/x"}, {"redis://:", "p@ss/w0rd", "@cache"}, {"https://", s, "@example.com/a.git"},
		{"Authorization: Bearer ", s, ""}, {`"authorization": "Basic `, "dXNlcjpwYXNz", `"`}, {"https://example.com/?a=1&sig=", s, "&b=2"},
		{"DB_PASSWORD=", "swordfish", ""}, {"export AWS_SECRET_ACCESS_KEY=", s + "/+", ""}, {"Server=x;Password=", "swordfish", ";Db=y"},
		{`password = "`, "correct horse", `"`}, {`API_KEY: str = '`, "abcdefgh", "'"}, {`{"client_secret": "`, "abcdef", `"}`},
		{`token := "`, s, `"`}, {"  password: ", "swordfish", ""}, {"api_key = ", s, ""}, {`{\"password\":\"`, "abcdef", `\"}`},
		{"//registry.example/:_authToken=", s, ""}, {"tool --password ", "swordfish", " x"}, {"curl -u me:", "swordfish", " x"},
		{"mysql -u root -p", "swordfish", " db"}, {"<password>", "swordfish", "</password>"}, {"https://hooks.slack.com/services/", "T0/B0/" + s, ""},
		{"-----BEGIN RSA PRIVATE KEY-----\n", s, "\n-----END RSA PRIVATE KEY-----"}, {"", s, "\n-----END PRIVATE KEY-----"},
		{`os.environ["DB_PASSWORD"] = "`, "swordfish", `"`}, {"X-Api-Key: ", "abcdefghijkl", ""}, {"STRIPE_KEY=", "abcd1234efgh5678", ""},
		{"Login(password=", "swordfish", ", user=bob)"}, {"api_key: ", "abcdefghijklmnop", " failed"}, {"+DB_PASSWORD=", "ab&cd(12)xyz", " failed"},
	} {
		if got, want := Text(c.before+c.secret+c.after), c.before+Marker+c.after; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOrdinaryTextIsKept(t *testing.T) {
	for _, text := range []string{
		"SyntaxError: Unexpected token: 'else'", "token = get_token()", "login(password=password, token=self.token)",
		"def login(password: str, token: Optional[str] = None):", `secret = os.environ["SECRET"]`, "if token == other:",
		"--- PASS: TestToken (0.00s)", "3 passed, 1 failed", "PWD=/home/user", "GITHUB_TOKEN: ***", "password: ${{ secrets.DB }}",
		"http://localhost:4873/@scope/name", "ssh://git@example.com/a.git", "max_tokens = 100000", "task-runner-with-a-long-name",
		"token = tokens[0]", "tests/test_token.py::test_a PASSED", "src/token.rs:120:13", "KeyError: 'password'", "self.token = token",
		"const token = await next();", `fetch(url, {credentials: "include"})`, "    password: String,", "token = base64.b64encode(raw)",
		"SORT_KEY=name", `TOKEN=os.getenv("TOKEN")`, "API_TOKEN=$(cat file)", "SSH_KEY=/home/user/.ssh/id_ed25519", "login(password=new_password)",
	} {
		if got := Text(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

// In the files, a secret stands between « and », § and ¤ are random characters, and ⏎ is a line break.
func TestFormsInFiles(t *testing.T) {
	expand := strings.NewReplacer("§", "Zq7xK2mVw9RtY4uB8nLc3JdF6hGs1PaE5oWi", "¤", strings.Repeat("0123456789abcdef", 2), "⏎", "\n").Replace
	secret := regexp.MustCompile(`«.*»`)
	for _, name := range []string{"testdata/secrets.txt", "testdata/ordinary.txt"} {
		content, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(content)) {
			text, want := expand(strings.NewReplacer("«", "", "»", "").Replace(line)), expand(secret.ReplaceAllString(line, Marker))
			if got := Text(text); got != want || Text(got) != got {
				t.Errorf("got %q and then %q, want %q", got, Text(got), want)
			}
		}
	}
}

func TestALearntSecretIsMaskedWithoutItsName(t *testing.T) {
	Learn("DB_PASSWORD = 'tr0ub4dor'\nADMIN_PASSWORD = 'tr0ub4dor-and-more'\nTEST_PASSWORD = 'postgres'")
	if got := Text("postgres refused tr0ub4dor and tr0ub4dor-and-more"); got != "postgres refused [MASKED] and [MASKED]" {
		t.Errorf("got %q", got)
	}
}

func TestKnownValues(t *testing.T) {
	Add("plain-looking-value", "short")
	if got := Text("a plain-looking-value is short"); got != "a "+Marker+" is short" {
		t.Errorf("got %q", got)
	}
}

func FuzzTextKeepsLines(f *testing.F) {
	f.Add("password=abc123456\nhttps://a:b@c\n-----BEGIN PRIVATE KEY-----\nAAAAAAAAAAAAAAAAAAAA\n")
	f.Fuzz(func(t *testing.T, text string) {
		if got := Text(text); strings.Count(got, "\n") != strings.Count(text, "\n") {
			t.Errorf("%q became %q", text, got)
		}
	})
}
