package fileset

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"sync"
	"time"

	"github.com/sourcegraph/conc/iter"
)

// clockSlack covers the coarsest file timestamps. A file younger than this could change again without
// its stamp changing.
const clockSlack = 2 * time.Second

// Snapshot is the SHA-256 of some files at one moment.
type Snapshot struct {
	Digests map[string]string
	source  Source
	taken   time.Time
	paths   []string
}

// Digest is the SHA-256 of some bytes, in hex.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// DigestFile is the SHA-256 of a file that Select listed or that Safe accepted.
func DigestFile(source Source, rel string) (string, error) {
	file, err := source.Open(rel)
	if err != nil {
		return "", err
	}
	defer file.Close()
	buffer := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buffer)
	hash := sha256.New()
	// Hiding the file's WriteTo makes the copy use our buffer.
	if _, err := io.CopyBuffer(hash, struct{ io.Reader }{file}, buffer[:]); err != nil {
		return "", fileError(rel, err)
	}
	return hex.EncodeToString(hash.Sum(buffer[:0])), nil
}

// Take hashes files on every core.
func Take(source Source, paths []string) (*Snapshot, error) {
	s := &Snapshot{Digests: make(map[string]string, len(paths)), source: source, taken: time.Now(), paths: paths}
	digests, errs := make([]string, len(paths)), make([]error, len(paths))
	iter.ForEachIdx(paths, func(i int, rel *string) { digests[i], errs[i] = DigestFile(source, *rel) })
	for i, rel := range paths {
		if errs[i] != nil {
			return nil, errs[i]
		}
		s.Digests[rel] = digests[i]
	}
	return s, nil
}

// Changed lists the files that were edited or removed since the snapshot, and those of now that it lacks.
func (s *Snapshot) Changed(now []string) []string {
	differs := iter.Map(s.paths, func(rel *string) bool {
		if changed, known := changeTime(s.source.Root() + "/" + *rel); known && changed.Before(s.taken.Add(-clockSlack)) {
			return false
		}
		digest, _ := DigestFile(s.source, *rel)
		return digest != s.Digests[*rel]
	})
	var changed []string
	for i, rel := range s.paths {
		if differs[i] {
			changed = append(changed, rel)
		}
	}
	for _, rel := range now {
		if s.Digests[rel] == "" {
			changed = append(changed, rel)
		}
	}
	return changed
}

// IsMissing reports whether an error says that a file is not there.
func IsMissing(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, errNotFolder) }
