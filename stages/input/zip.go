package input

import (
	"archive/zip"
	"errors"
	"fmt"
	"path"
	"strings"

	"exitzero/pipeline"
)

// maxUnzipped bounds an archive's content. The reader holds each entry to the size that it declares.
const maxUnzipped = 2 << 30

// zipLogs reads the entries in place; nothing is unpacked. The archive stays open for the rest of the run.
func zipLogs(name string) ([]pipeline.Log, error) {
	archive, err := zip.OpenReader(name)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, fmt.Errorf("cannot read %s: %w; download it again", name, err)
	}
	if len(archive.File) > 10*MaxLogs {
		return nil, errTooMany
	}
	// GitHub gives each job's log twice: whole as "3_job.txt", and by step under "job/".
	wholeJobs := map[string]bool{}
	var size uint64
	for _, file := range archive.File {
		if size += min(file.UncompressedSize64, maxUnzipped+1); size > maxUnzipped {
			return nil, fmt.Errorf("%s unpacks to more than %d GiB; unpack the logs you need and name them", name, maxUnzipped>>30)
		}
		if _, job, ok := strings.Cut(file.Name, "_"); ok && !strings.Contains(file.Name, "/") {
			wholeJobs[strings.TrimSuffix(job, ".txt")] = true
		}
	}
	var logs []pipeline.Log
	for _, file := range archive.File {
		if !file.Mode().IsRegular() || wholeJobs[path.Dir(file.Name)] || !mayBeLog(path.Base(file.Name)) {
			continue
		}
		log := pipeline.Log{Name: name + ":" + file.Name, Open: file.Open}
		start, err := startOf(log)
		if err != nil {
			return nil, unreadable(log.Name, err)
		}
		found, err := classify(log, start, false)
		if err != nil {
			return nil, err
		}
		logs = append(logs, found...)
	}
	return logs, nil
}
