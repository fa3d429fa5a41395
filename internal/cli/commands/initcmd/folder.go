package initcmd

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/pulumi/pulumi/sdk/v3/go/common/encoding"
)

// checkFree refuses a folder that has a project file or this stack's file, in any format that Pulumi reads.
func checkFree(folder, stack string) error {
	if info, err := os.Stat(folder); err == nil && !info.IsDir() {
		return fmt.Errorf("%s: is not a folder; name another", folder)
	}
	var found []error
	for _, stem := range []string{"Pulumi", "Pulumi." + stack} {
		for _, extension := range encoding.Exts {
			path := filepath.Join(folder, stem+extension)
			if _, err := os.Lstat(path); err == nil {
				found = append(found, fmt.Errorf("%s: exists already, so nothing was written; move it away, or name another folder", path))
			}
		}
	}
	return errors.Join(found...)
}

// create writes all the files or none, and never over another.
func create(folder string, files []file) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	var created []string
	for _, f := range files {
		path := filepath.Join(folder, f.name)
		out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err == nil {
			created = append(created, path)
			_, err = out.WriteString(f.text)
			err = errors.Join(err, out.Close())
		}
		if err != nil {
			for _, path := range created {
				err = errors.Join(err, os.Remove(path))
			}
			return err
		}
	}
	return nil
}
