package proc

import (
	"errors"
	"testing"
)

func TestEndlessOutputGivesBackTheDisk(t *testing.T) {
	s := &spool{}
	s.add(make([]byte, spoolMemory))
	s.stored = spoolLimit
	s.add(make([]byte, spoolBlock))
	if _, err := s.open(); !errors.Is(err, errTooLong) {
		t.Errorf("got %v", err)
	}
	if info, err := s.file.Stat(); err != nil || info.Size() != 0 {
		t.Errorf("the file is left as %v, %v", info, err)
	}
}
