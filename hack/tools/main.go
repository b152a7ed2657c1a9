// Command tools finds or installs the programs named in its arguments, and prints their paths.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/glassgate/glassgate/hack/toolset"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(names []string) error {
	set, err := toolset.New()
	if err != nil {
		return err
	}
	for _, name := range names {
		path, err := set.Path(context.Background(), name)
		if err != nil {
			return err
		}
		fmt.Println(path)
	}
	return nil
}
