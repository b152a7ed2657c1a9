package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"
	"k8s.io/client-go/rest"

	"github.com/glassgate/glassgate/compat"
	"github.com/glassgate/glassgate/internal/kube/manifest"
)

func init() { commands = append(commands, checkCommand) }

func checkCommand() *cobra.Command {
	var sync syncFlags
	var judge judgeFlags
	var inputFile string
	cmd := &cobra.Command{
		Use:   "check -f FILE|DIR|-",
		Short: "Check manifests against the live cluster, a snapshot of it, or offline",
		Example: `  glassgate-compat check -f manifests/
  helm template --include-crds shop ./chart | glassgate-compat check -f - -n shop --server-side
  glassgate-compat check --snapshot prod.snapshot -f manifests/ -o markdown
  glassgate-compat check --offline -f manifests/ --target-version 1.36
  glassgate-compat check --input input.json --policy rules/`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			policy, err := judge.policy(cmd)
			var result *compat.Report
			switch {
			case err != nil:
			case inputFile != "":
				result, err = replay(cmd, inputFile, policy)
			default:
				result, err = sync.check(cmd, policy)
			}
			return judge.finish(cmd, policy, result, err)
		},
	}
	sync.add(cmd.Flags())
	judge.add(cmd.Flags())
	cmd.Flags().StringVar(&inputFile, "input", "", "judge a file that the input command wrote, or - for standard input, with no cluster")
	for _, flag := range []string{"filename", "server-side", "replace", "force", "target-version", "snapshot", "offline", "field-manager"} {
		cmd.MarkFlagsMutuallyExclusive("input", flag)
	}
	return cmd
}

func noArguments(_ *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("unexpected argument %q: give each file or folder its own -f", args[0])
	}
	return nil
}

const noDryRunUsage = "make no server-side dry runs, even with the right to"

// syncFlags describe a sync on the command line.
type syncFlags struct {
	files   []string
	request compat.Request
	cluster clusterFlags
}

func (s *syncFlags) add(flags *pflag.FlagSet) {
	flags.StringArrayVarP(&s.files, "filename", "f", nil, "manifests: a file, a folder with all below it, or - for standard input (repeatable)")
	flags.BoolVar(&s.request.Apply.ServerSide, "server-side", false, "the sync uses server-side apply")
	flags.BoolVar(&s.request.Apply.Replace, "replace", false, "the sync replaces objects (Replace=true)")
	flags.BoolVar(&s.request.Apply.Force, "force", false, "the sync may delete objects and make them anew (Force=true)")
	flags.StringVar(&s.request.Apply.Manager, "field-manager", "", "the sync's field manager, such as argocd-controller (default: the one that has applied each object)")
	flags.StringVar(&s.request.TargetVersion, "target-version", "", "also warn of APIs that this Kubernetes release, such as 1.36, removes; offline, the release to check for")
	flags.StringVar(&s.request.Snapshot, "snapshot", "", "use a file that the snapshot command wrote, and no cluster")
	flags.BoolVar(&s.request.Offline, "offline", false, "use no cluster: check APIs, manifests against the CRDs beside them, and your own rules")
	flags.BoolVar(&s.request.NoDryRun, "no-dry-run", false, noDryRunUsage)
	s.cluster.add(flags)
}

func (s *syncFlags) read(cmd *cobra.Command) (config *rest.Config, request compat.Request, err error) {
	if len(s.files) == 0 {
		return nil, request, errors.New("no manifests: pass -f FILE, -f DIR, or -f - for standard input")
	}
	if slices.Contains(s.files, "-") && term.IsTerminal(int(os.Stdin.Fd())) {
		return nil, request, errors.New("-f - reads standard input, but nothing is piped to it")
	}
	documents, err := manifest.Read(s.files, cmd.InOrStdin())
	if err != nil {
		return nil, request, err
	}
	request = s.request
	for _, document := range documents {
		request.Manifests = append(request.Manifests, compat.Manifest(document))
	}
	if request.Offline || request.Snapshot != "" {
		request.Namespace = *s.cluster.Namespace
		return nil, request, nil
	}
	config, request.Namespace, err = s.cluster.connect()
	return config, request, err
}

func (s *syncFlags) check(cmd *cobra.Command, policy compat.Policy) (*compat.Report, error) {
	config, request, err := s.read(cmd)
	if err != nil {
		return nil, err
	}
	var done func()
	request.Progress, done = progress(cmd.ErrOrStderr())
	defer done()
	return compat.Check(cmd.Context(), config, request, policy)
}
