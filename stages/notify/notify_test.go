package notify

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"exitzero/pipeline"
	"exitzero/stages/render"
)

const secretPath = "/services/T0/B0/secretpath"

func failing(count int, text string) render.Report {
	report := render.Report{ExitCode: 1}
	for range count {
		report.Failures = append(report.Failures, &pipeline.Failure{FilePath: "a.py", LineNumber: 2, Diagnosis: pipeline.Diagnosis{PlainEnglish: text}})
	}
	return report
}

// webhook answers with each status in turn, and keeps the bodies it was sent.
func webhook(t *testing.T, statuses ...int) (server *httptest.Server, bodies *[]string) {
	bodies = new([]string)
	server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(statuses[min(len(*bodies), len(statuses)-1)])
		*bodies = append(*bodies, string(body))
		_, _ = io.WriteString(w, "no hook at "+r.URL.Path)
	}))
	t.Cleanup(server.Close)
	return server, bodies
}

func TestMessagesAreLiteralAndWithinLimits(t *testing.T) {
	for service, want := range map[Service][]string{
		Slack: {`"type":"plain_text"`, "&lt;!channel&gt;", "and 35 more", "a.py:2"},
		Teams: {`"contentType":"application/vnd.microsoft.card.adaptive"`, `"type":"TextRun"`, "and 35 more", "a.py:2"},
	} {
		server, bodies := webhook(t, http.StatusAccepted)
		text := "<!channel> " + server.URL + secretPath + strings.Repeat("&", 9000)
		if err := Post(t.Context(), service, server.URL+secretPath, "shop", failing(40, text)); err != nil {
			t.Fatal(err)
		}
		body := (*bodies)[0]
		for _, part := range want {
			if !strings.Contains(body, part) {
				t.Errorf("%s: no %s in %s", service, part, body)
			}
		}
		if !json.Valid([]byte(body)) || len(body) > 12000 || strings.Contains(body, secretPath) {
			t.Errorf("%s: a bad body of %d bytes: %.300s", service, len(body), body)
		}
	}
}

func TestOnlyAPassingRefusalIsTriedAgain(t *testing.T) {
	for _, test := range []struct {
		statuses []int
		posts    int
		want     string
	}{
		{[]int{429, 200}, 2, ""},
		{[]int{404}, 1, "it answered HTTP 404"},
		{[]int{307}, 1, "it answered HTTP 307"},
	} {
		server, bodies := webhook(t, test.statuses...)
		got := ""
		if err := Post(t.Context(), Slack, server.URL+secretPath, "shop", failing(1, "x")); err != nil {
			got = err.Error()
		}
		if got != test.want || len(*bodies) != test.posts {
			t.Errorf("%v: %q after %d posts", test.statuses, got, len(*bodies))
		}
	}
}

func TestErrorsHoldNoPartOfTheAddress(t *testing.T) {
	untrusted := httptest.NewTLSServer(http.NotFoundHandler())
	defer untrusted.Close()
	hangsUp := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer hangsUp.Close()
	for _, address := range []string{untrusted.URL + secretPath, hangsUp.URL + secretPath, hangsUp.URL + secretPath + "%zz", secretPath} {
		err := Post(t.Context(), Slack, address, "shop", failing(1, "x"))
		if err == nil || strings.Contains(err.Error(), "secretpath") || strings.Contains(err.Error(), "127.0.0.1") {
			t.Errorf("%s: %v", address, err)
		}
	}
}
