package journal

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
)

// Cursor is a place in the journal. Its zero value is the start.
type Cursor struct {
	file   string
	offset int64
}

// Read visits the whole lines after the cursor, and moves it past them.
func (j Journal) Read(cursor *Cursor, visit func(line []byte) error) error {
	names, err := j.files()
	for _, name := range names {
		if name > cursor.file {
			*cursor = Cursor{file: name}
		}
		if name == cursor.file && err == nil {
			err = cursor.read(visit)
		}
		if err != nil {
			return err
		}
	}
	return err
}

func (c *Cursor) read(visit func(line []byte) error) error {
	file, err := os.Open(c.file)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewReaderSize(io.NewSectionReader(file, c.offset, 1<<62), 2*MaxRecord)
	for {
		line, err := lines.ReadSlice('\n')
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return Broken{fmt.Errorf("%s: %w", c.file, err)}
		}
		if err := visit(line); err != nil {
			return err
		}
		c.offset += int64(len(line))
	}
}

// Broken is an error that shows that the journal was altered.
type Broken struct{ error }

// Verify checks the chain, and returns its last record. It cannot tell if records were
// cut from the end, or if the whole chain was written again; a copy of the last hash held elsewhere can.
func (j Journal) Verify() (last Record, err error) {
	err = j.Read(&Cursor{}, func(line []byte) error {
		var r Record
		signed := line[:max(bytes.LastIndex(line, []byte(hashField)), 0)]
		switch {
		case json.Unmarshal(line, &r) != nil || string(line[len(signed):]) != fmt.Sprintf("%s%x\"}\n", hashField, sha256.Sum256(signed)):
			return Broken{fmt.Errorf("record %d was edited", last.Number+1)}
		case r.Number != last.Number+1:
			return Broken{fmt.Errorf("record %d is missing: %d stands in its place", last.Number+1, r.Number)}
		case r.Previous != last.Hash:
			return Broken{fmt.Errorf("record %d was replaced: the next does not follow from it", last.Number)}
		}
		last = r
		return nil
	})
	return last, err
}
