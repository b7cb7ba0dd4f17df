package fingerprint

import (
	"testing"

	"exitzero/pipeline"
	"exitzero/rules"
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
		{"cannot open /tmp/tmpabcdefgh.json", "cannot open /tmp/tmpqwer1y_x.json"},
		{"ld: /tmp/ccWAlMWJ.o: bad", "ld: /tmp/cc8A1MWJ.o: bad"},
		{"no /var/folders/ab/x1y2/T/test-AbCdEf", "no /var/folders/zz/q9r8/T/test-x8Hk2p"},
		{`no C:\Users\a\AppData\Local\Temp\tmpab12cd_e\o.txt`, `no C:\Users\a\AppData\Local\Temp\tmpzzqq_wxe\o.txt`},
		{"l.c:(.text+0x5): undefined reference", "l.c:(.text+0x1f): undefined reference"},
		{"run.sh: line 3: 12345 Killed  node", "run.sh: line 4:   999 Killed  node"},
		{"read tcp 10.1.0.4:53422->10.0.0.9:5432: reset", "read tcp 10.1.7.19:41000->10.0.0.9:5432: reset"},
		{"E0104 10:00:00.123456   12345 main.go:10] no sync", "E0207 11:10:00.923456    2345 main.go:10] no sync"},
		{"[  123.456789] Killed process 1234 total-vm:123456kB", "[ 9123.456] Killed process 77 total-vm:123999kB"},
		{"[10:00:01 AM] failed on 2024-01-05", "[3:20:01 PM] failed on 2024-02-07"},
		{"cannot read out-20240105-101500/a.txt", "cannot read out-20240207-111501/a.txt"},
		{"request req-8f3a9c2b in container 3f2a9c1d4b5e failed", "request req-77ab01de in container abcdef012345 failed"},
		{"rename 'node_modules/.a-Xy12AbCd' failed", "rename 'node_modules/.a-Q9zzK0pL' failed"},
		{"assert '/tmp/tmpab12cd34/o' == '<A at 0x7f3a2c1b4d90>'", "assert '/tmp/tmpzz99yy88/o' == '<A at 0x55d0c8a7e2b0>'"},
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
		{"assert '2024-01-01 10:00:00' == 'x'", "assert '2024-01-01 11:00:00' == 'x'"},
		{"AssertionError: 'line 3' != 'line 4'", "AssertionError: 'line 3' != 'line 9'"},
		{"GET /api/v1/users/list returned 404", "GET /api/v2/users/list returned 404"},
		{"Cannot find module '/tmp/p/db'", "Cannot find module '/tmp/p/auth'"},
		{"no such file /tmp/job/config1.yaml", "no such file /tmp/job/users2.csv"},
		{"name 'tmp_filename' is not defined", "name 'tmp_contents' is not defined"},
		{"exited with code 0xC0000005", "exited with code 0xC0000135"},
		{"no order 12345678", "no order 12345679"},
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

func TestNamesakeFilesInTwoLogsAreTwoBugs(t *testing.T) {
	var f []*pipeline.Failure
	for _, file := range []string{"src/a/index.ts", "src/b/index.ts", `.\src\b\index.ts`, "/ci/src/a/index.ts"} {
		f = append(f, &pipeline.Failure{Cause: "Cannot find name 'x'", FilePath: file, LineNumber: 1, Logs: []string{file}})
	}
	if Assign(f); f[0].Fingerprint == f[1].Fingerprint || f[1].Fingerprint != f[2].Fingerprint || f[0].Fingerprint != f[3].Fingerprint {
		t.Errorf("%s %s %s %s", f[0].Fingerprint, f[1].Fingerprint, f[2].Fingerprint, f[3].Fingerprint)
	}
}

func TestValuesBelowAMessageCount(t *testing.T) {
	saying := func(value string) *pipeline.Failure {
		return &pipeline.Failure{Cause: "mismatch:", LogLine: 1, Block: []pipeline.Line{{Number: 2, Text: value}}, Pattern: &rules.Pattern{Category: rules.TestFailure}}
	}
	f := []*pipeline.Failure{saying("  foo"), saying("  bar")}
	if Assign(f); f[0].Fingerprint == f[1].Fingerprint {
		t.Error("different values share a fingerprint")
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
