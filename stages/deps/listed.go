package deps

import (
	"io/fs"
	"path"
)

// Listed makes Files of a way to read and a list of paths, such as those of git's index.
func Listed(read func(path string) ([]byte, error), paths []string) Files {
	dirs := map[string][]fs.DirEntry{}
	for _, file := range paths {
		dir := path.Dir(file)
		dirs[dir] = append(dirs[dir], listedFile(path.Base(file)))
	}
	return listed{read, dirs}
}

type listed struct {
	read func(string) ([]byte, error)
	dirs map[string][]fs.DirEntry
}

func (l listed) ReadFile(path string) ([]byte, error)      { return l.read(path) }
func (l listed) ReadDir(dir string) ([]fs.DirEntry, error) { return l.dirs[dir], nil }

type listedFile string

func (f listedFile) Name() string             { return string(f) }
func (listedFile) IsDir() bool                { return false }
func (listedFile) Type() fs.FileMode          { return 0 }
func (listedFile) Info() (fs.FileInfo, error) { return nil, fs.ErrInvalid }
