package receipt

import "testing"

func TestLine(t *testing.T) {
	if got, want := Line("tea", 250), "TEA          2.50"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
