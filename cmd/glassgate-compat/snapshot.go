package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/glassgate/glassgate/compat"
	"github.com/glassgate/glassgate/internal/gate/report"
)

func init() { commands = append(commands, snapshotCommand) }

type snapshotFlags struct {
	out, configFile string
	cluster         clusterFlags
}

func snapshotCommand() *cobra.Command {
	var s snapshotFlags
	cmd := &cobra.Command{
		Use:   "snapshot --out FILE",
		Short: "Write a cluster's facts to a file, for check --snapshot",
		Long: `Write a cluster's facts to a file, for check --snapshot.

The file holds the cluster's objects: every CRD and custom resource, and the
workloads, Services and other built-in objects that have immutable fields. It
holds no value of a Secret. Keep it from those who may not read the cluster.`,
		Example: "  glassgate-compat snapshot --context prod --out prod.snapshot",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return s.run(cmd) },
	}
	cmd.Flags().StringVar(&s.out, "out", "", "the file to write, or - for standard output")
	cmd.Flags().StringVar(&s.configFile, "config", "", "check's file of settings, whose sensitiveFields are hidden here too")
	s.cluster.add(cmd.Flags())
	return cmd
}

func (s *snapshotFlags) run(cmd *cobra.Command) (err error) {
	if s.out == "" || s.out == "-" && report.IsTerminal(cmd.OutOrStdout()) {
		return errors.New("name the file to write with --out")
	}
	var settings compat.Config
	if s.configFile != "" {
		if settings, err = compat.ReadConfig(s.configFile); err != nil {
			return err
		}
	}
	config, _, err := s.cluster.connect()
	if err != nil {
		return err
	}
	var lacks []string
	write := func(w io.Writer) (err error) {
		update, done := progress(cmd.ErrOrStderr())
		defer done()
		lacks, err = compat.WriteSnapshot(cmd.Context(), config, w, settings, update)
		return err
	}
	if s.out == "-" {
		err = write(cmd.OutOrStdout())
	} else {
		err = replaceFile(s.out, write)
	}
	if err == nil && len(lacks) > 0 {
		say(cmd, "Warning: you may not list %s. A check that needs those gives a not-provable warning.", strings.Join(lacks, ", "))
	}
	return err
}

// replaceFile leaves an earlier file as it is, unless all of the new one is written.
func replaceFile(path string, write func(io.Writer) error) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file: for a pipe, use --out -", path)
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".glassgate-snapshot-")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	defer func() { _ = os.Remove(file.Name()) }()
	if err := errors.Join(write(file), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
