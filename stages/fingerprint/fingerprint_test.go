package fingerprint

import (
	"testing"

	"exitzero/pipeline"
)

func of(causes ...string) []*pipeline.Failure {
	var failures []*pipeline.Failure
	for _, cause := range causes {
		failures = append(failures, &pipeline.Failure{Cause: cause})
	}
	Assign(failures)
	return failures
}

func TestNoiseIsIgnored(t *testing.T) {
	for _, pair := range [][2]string{
		{"2026-01-02T03:04:05.123Z refused", "2027-11-12T13:14:15.9Z refused"},
		{"[12:00:01] failed after 1.5s", "[23:59:59] failed after 2m3s"},
		{"<Cart object at 0x7f3a2c1b4d90> is bad", "<Cart object at 0x55d0c8a7e2b0> is bad"},
		{"cannot open /tmp/pytest-of-a/pytest-3/test_x0/data.json", "cannot open /tmp/pytest-of-b/pytest-41/test_x0/data.json"},
		{"cannot open /tmp/tmpab_cdxyz", "cannot open /tmp/tmp9k2m1q0z"},
		{"cannot open /home/runner/work/a/a/src/x.cfg", `cannot open D:\a\a\a\src\x.cfg`},
		{"request 123e4567-e89b-12d3-a456-426614174000 failed", "request 00000000-1111-2222-3333-abcdefabcdef failed"},
		{"thread 'main' (4211) panicked, pid 17", "thread 'main' (98) panicked, pid 2040"},
		{"job failed, 321ms", "job failed, 12ms"},
		{"job 1700000000123 failed", "job 1700000004444 failed"},
		{"failed on Mon Jan 2 10:00:00 2027", "failed on Tue Feb 13 11:00:00 2027"},
		{"12:00:01 assert <A at 0x7f3a2c1b> is None, after 3ms", "13:10:01 assert <A at 0x7f3a2d00> is None, after 4ms"},
		{"expected: <Cart@1b6d3586>", "expected: <Cart@4554617c>"},
	} {
		if f := of(pair[:]...); f[0].Fingerprint != f[1].Fingerprint {
			t.Errorf("%q differs from %q", Normalize(pair[0]), Normalize(pair[1]))
		}
	}
}

func TestBugsStayApart(t *testing.T) {
	for _, pair := range [][2]string{
		{"Cannot find module './db'", "Cannot find module './auth'"},
		{"connect ECONNREFUSED 127.0.0.1:27017", "connect ECONNREFUSED 127.0.0.1:11211"},
		{"dial tcp example.com:5432: refused", "dial tcp example.com:6379: refused"},
		{"assert 3 == 4", "assert 3 == 5"},
		{"assert 0x10 == 0x20", "assert 0x10 == 0x21"},
		{"AssertionError: 100000000000001 != 2", "AssertionError: 100000000000002 != 2"},
		{"assert '12:00:00' == '13:00:00'", "assert '14:00:00' == '13:00:00'"},
		{"assert 0xdeadbeef == 3", "assert 0xdeadbeee == 3"},
		{"assert total()==3", "assert total()==4"},
		{"expected (5s), got (3s)", "expected (5s), got (4s)"},
		{"assert '5s' == '6s'", "assert '5s' == '7s'"},
		{"no such file /etc/a/x.conf", "no such file /etc/b/x.conf"},
	} {
		if f := of(pair[:]...); f[0].Fingerprint == f[1].Fingerprint {
			t.Errorf("%q and %q share a fingerprint", pair[0], pair[1])
		}
	}
}

func TestALineMayMoveButTwoLinesAreTwoBugs(t *testing.T) {
	at := func(log string, line int) *pipeline.Failure {
		return &pipeline.Failure{Cause: "undefined: x", FilePath: "a.go", LineNumber: line, Logs: []string{log}}
	}
	f := []*pipeline.Failure{at("one", 3), at("one", 9), at("two", 4)}
	if Assign(f); f[0].Fingerprint == f[1].Fingerprint || f[0].Fingerprint != f[2].Fingerprint {
		t.Errorf("%s %s %s", f[0].Fingerprint, f[1].Fingerprint, f[2].Fingerprint)
	}
}

func TestMergeSaysWhatJobsShare(t *testing.T) {
	names := []string{"logs/0_test (ubuntu-latest, 3.11).txt", "logs/1_test (windows-latest, 3.11).txt", "logs/2_test (ubuntu-latest, 3.12).txt", "logs/3_test (windows-latest, 3.12).txt"}
	for want, failing := range map[string][]int{"only on windows": {3, 1}, "only on 3.12": {2, 3}, "only on ubuntu, 3.11": {0}, "": {0, 3}, "in every job": {0, 1, 2, 3}} {
		var failures []*pipeline.Failure
		for _, i := range failing {
			failures = append(failures, &pipeline.Failure{Fingerprint: "f", Logs: []string{names[i]}})
		}
		if merged := Merge(failures, names); len(merged) != 1 || merged[0].Shared != want || len(merged[0].Logs) != len(failing) {
			t.Errorf("got %+v, want %q", merged[0], want)
		}
	}
}
